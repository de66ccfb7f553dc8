package eval

import (
	"regexp"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var (
	// harmlessLibraries have no effects but those that the tables of sinks name.
	harmlessLibraries = map[syntax.Language]*regexp.Regexp{
		syntax.JavaScript: words(`fs fs-extra graceful-fs path os url util crypto buffer events stream querystring assert zlib readline timers perf_hooks process string_decoder child_process http https
			zod zod-to-json-schema ajv joi yup valibot lodash(-es)? ramda date-fns dayjs moment luxon uuid nanoid chalk debug pino winston yaml js-yaml semver minimatch diff marked turndown cheerio
			mime(-types)? form-data qs p-limit p-retry p-queue lru-cache cli-table3 dedent ts-pattern tslib async_hooks @opentelemetry axios node-fetch cross-fetch undici got ky`),
		syntax.Python: words(`os sys re json math random time datetime zoneinfo calendar string textwrap typing typing_extensions collections itertools functools operator dataclasses enum abc copy
			pathlib shutil glob fnmatch tempfile subprocess io csv base64 binascii hashlib hmac secrets uuid decimal fractions statistics struct html xml urllib logging warnings traceback inspect
			contextlib contextvars asyncio anyio threading concurrent queue platform shlex difflib unicodedata mimetypes ipaddress ast types ssl
			pydantic pydantic_core yaml tomllib dateutil pytz tzlocal bs4 markdownify loguru structlog cachetools opentelemetry tenacity requests httpx aiohttp aiofiles`),
		syntax.Go: words(`bufio bytes cmp container context crypto database/sql encoding errors fmt hash html io iter log maps math mime net/url net/http net/netip os path reflect regexp runtime slices sort strconv strings sync text time unicode
			github.com/(sirupsen/logrus|google/uuid|pkg/errors|rs/zerolog|spf13/cast|mitchellh/mapstructure) go.uber.org/zap go.opentelemetry.io gopkg.in/yaml.v\d sigs.k8s.io/yaml`),
	}
	// unmodelled are the functions of those libraries that have some other effect.
	unmodelled = setOf("kill killpg Kill Signal fork startfile dlopen Chdir chdir Setenv putenv open_connection")

	sqlLibraries = words(`pg postgres mysql2? mariadb sqlite3? better-sqlite3 bun:sqlite mssql oracledb knex sequelize duckdb snowflake(-sdk)? @libsql @clickhouse @neondatabase @prisma @duckdb
		aiosqlite psycopg2? psycopg_pool asyncpg pymysql aiomysql MySQLdb pyodbc pymssql cx_Oracle sqlalchemy clickhouse_connect clickhouse_driver trino
		database/sql github.com/(jackc/pgx|jmoiron/sqlx) gorm.io`)
	// serviceLibraries are clients of one service or another, whose methods make requests.
	serviceLibraries = words(`@?octokit @aws-sdk aws-sdk googleapis @googleapis @google-cloud @azure @slack @notionhq @linear @supabase @kubernetes @elastic openai @anthropic-ai stripe twilio discord.js ccxt nodemailer
		graphql-request @urql openapi-fetch @apollo/client mongodb ioredis redis ws boto3 googleapiclient github slack_sdk anthropic kubernetes pymongo elasticsearch smtplib imaplib ftplib websockets atlassian qdrant_client elevenlabs docker wikipediaapi
		contentful(-management)? consul @tavily twitter-api-v2 @hubspot @sendgrid airtable jira.js @gitbeaker @google/(genai|generative-ai) @huggingface/inference replicate @pinecone-database @qdrant
		neo4j(-driver)? mqtt amqplib kafkajs dockerode @microsoft/microsoft-graph-client @doist notion_client duckduckgo_search ddgs tavily tweepy praw jira gitlab pinecone paho motor spotipy yfinance arxiv
		github.com/(google/go-github|aws/aws-sdk-go(-v2)?|slack-go/slack|redis/go-redis|gocolly/colly) k8s.io/client-go net/smtp cloud.google.com/go google.golang.org/api go.mongodb.org/mongo-driver(/v2)?/mongo`)
)

// isHarmless reports whether a call that is no sink is known to have no effect.
func (t *tracer) isHarmless(callee *term, c call) bool {
	switch origin := callee.origin; {
	case unmodelled[callee.name]:
		return false
	case origin == globalOrigin && builtIns[rootOf(callee).name] && (callee.path != "" || t.language() == syntax.JavaScript):
		return true
	case origin == "" || origin == globalOrigin:
		if c.node != nil && len(c.node.List) > 0 && c.node.List[0].LastName() == "ctx" && len(t.owners[t.language()][callee.name]) > 0 {
			return false // a service of the source whose method is named like a log's
		} else if plainMethods[callee.name] {
			// On a receiver of which nothing is known, these two may be a client's.
			return callee.name != "get" && callee.name != "find" || spelling(c.this) != "" || !strings.Contains(t.spell(settle(c.arg(0))), "/")
		}
		return handlerMarks(c.this) > 0 && len(t.owners[t.language()][callee.name]) == 0 || is[str](c.this) || is[partial](c.this) || is[*list](c.this) || is[num](c.this) || is[*pattern](c.this)
	case t.is(origin, sdks):
		return plainMethods[callee.name] || !comesFromContext(callee)
	case t.is(origin, sqlLibraries):
		t.opensDatabase = t.opensDatabase || callee.path != "" || callee.name == "connect" || callee.name == "getConnection"
		return sqlPlumbing[callee.name] || callee.path != "" || handlerMarks(c.this) > 0
	default:
		harmless := harmlessLibraries[t.language()]
		return harmless != nil && t.is(origin, harmless)
	}
}

// builtIns are the global names of the languages that have no effect but those in the tables of sinks.
var builtIns = setOf(`Array ArrayBuffer AbortController AbortSignal BigInt Blob Boolean Buffer Date Error TypeError RangeError FormData Headers Intl JSON Map Math Number Object Promise Reflect RegExp Request Response
	Set String Symbol TextDecoder TextEncoder URL URLSearchParams Uint8Array Float32Array WeakMap WeakSet atob btoa clearInterval clearTimeout console crypto decodeURI decodeURIComponent encodeURI
	encodeURIComponent isFinite isNaN parseFloat parseInt performance process queueMicrotask setImmediate setInterval setTimeout structuredClone
	abs all any bin bool bytearray bytes callable chr complex dict dir divmod enumerate filter float format frozenset getattr hasattr hash hex id int isinstance issubclass iter len list locals map max min
	next object oct ord pow print range repr reversed round set slice sorted str sum tuple type vars zip Exception ValueError RuntimeError KeyError
	append byte cap clear close copy error float32 float64 int8 int16 int32 int64 make recover rune string uint uint8 uint16 uint32 uint64`)

func rootOf(t *term) *term {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

// comesFromContext reports whether t is part of what the program has given an MCP library to keep for it.
func comesFromContext(t *term) bool {
	for ; t != nil; t = t.parent {
		if t.name == "lifespan_context" || t.name == "state" {
			return true
		}
	}
	return false
}

var sqlPlumbing = setOf("connect cursor close end release commit rollback acquire getConnection begin fetchall fetchone fetchmany transaction on")

// missLibrary notes a call of code that was not read.
func (t *tracer) missLibrary(callee *term, c call) {
	if callee.origin == "" || callee.origin == globalOrigin && callee.path == "" || t.is(callee.origin, sdks) {
		name := callee.name
		if name == "" && c.node != nil {
			name = c.node.X.LastName()
		}
		if name == "" {
			name = "a function"
		}
		t.miss("A call of %s could not be followed.", name)
		return
	}
	t.miss("It calls %s, whose code was not read.", strings.Replace(callee.origin, globalOrigin, callee.path, 1))
	isMethod := callee.path == "" && !plainMethods[callee.name] || callee.path == "" && callee.name == "get" && handlerMarks(c.this) == 0
	if t.is(callee.origin, serviceLibraries) && isMethod {
		t.service = callee.origin
		defer func() { t.service = "" }()
		t.sink(func(t *tracer, s sinkCall) *effect { return t.note(catalog.CodeNetwork, s.call, "") }, callee.name, callee, call{args: c.args, named: c.named, node: c.node, scope: c.scope})
	}
}
