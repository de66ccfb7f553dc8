package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	methodInitialize    = "initialize"
	methodDiscover      = "server/discover"
	methodCall          = "tools/call"
	methodListTools     = "tools/list"
	methodListResources = "resources/list"
	methodListTemplates = "resources/templates/list"
	methodListPrompts   = "prompts/list"
	methodListTasks     = "tasks/list"
	methodCancelled     = "notifications/cancelled"
	methodProgress      = "notifications/progress"
	methodListen        = "subscriptions/listen"
	methodAcknowledged  = "notifications/subscriptions/acknowledged"
	methodInitialized   = "notifications/initialized"
	methodRootsChanged  = "notifications/roots/list_changed"
	methodUpdated       = "notifications/resources/updated"
	methodRead          = "resources/read"
	methodSubscribe     = "resources/subscribe"
	methodUnsubscribe   = "resources/unsubscribe"
	methodGetPrompt     = "prompts/get"
	methodComplete      = "completion/complete"
	methodPing          = "ping"
	methodSetLevel      = "logging/setLevel"
	methodListRoots     = "roots/list"
)

// A treatment is how the requests of a method are judged.
type treatment int

const (
	byDefault treatment = iota
	unjudged
	byTool
	byResource
	byPrompt
	byReference    // a completion names a prompt or a resource
	bySubscription // a listen names any number of resources
	byTask
)

var treatments = map[string]treatment{
	methodCall:        byTool,
	methodRead:        byResource,
	methodSubscribe:   byResource,
	methodUnsubscribe: byResource,
	methodGetPrompt:   byPrompt,
	methodComplete:    byReference,
	methodListen:      bySubscription,
	"tasks/get":       byTask,
	"tasks/result":    byTask,
	"tasks/update":    byTask,
	"tasks/cancel":    byTask,

	methodInitialize: unjudged,
	methodDiscover:   unjudged,
	methodPing:       unjudged,
	methodSetLevel:   unjudged,

	// The results of these are filtered.
	methodListTools:     unjudged,
	methodListResources: unjudged,
	methodListTemplates: unjudged,
	methodListPrompts:   unjudged,
	methodListTasks:     unjudged,
}

// removedMethods are refused in the modern revision, because they would set state for all who share a connection.
var removedMethods = []string{methodInitialize, methodSetLevel, methodSubscribe, methodUnsubscribe}

// params are the parts of a request that a decision rests on. Each can be read in one way only.
type params struct {
	treatment treatment
	name      string   // of the tool, prompt or task, or the resource's URI
	resources []string // that a listen subscribes to
	arguments []byte
	// inputResponses and requestState are set on a retry after input_required.
	inputResponses, requestState []byte

	arrived       time.Time
	meta          []byte
	era           transport.Era
	revision      string // that a modern request names
	progressToken jsonrpc.ID
}

func readParams(m *jsonrpc.Message) (p params, err error) {
	p.arrived = time.Now()
	var known bool
	if p.treatment, known = treatments[m.Method]; !known {
		err = checkSpelling(m.Method)
	}
	err = errors.Join(err, p.readMeta(m.Params))
	if p.era == transport.ModernEra && slices.Contains(removedMethods, m.Method) {
		return p, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found: this revision has no %s", m.Method)
	}
	if err = errors.Join(err, p.readSubject(m.Params)); err != nil {
		return p, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: %v", err)
	}
	return p, nil
}

// describe returns what a trace says about the request.
func (p *params) describe(id jsonrpc.ID, over front) audit.Request {
	return audit.Request{ID: string(id), Revision: p.revision, Meta: p.meta, Piped: over == overStdio, Arrived: p.arrived}
}

// checkSpelling refuses an unknown method that a lax server could take for a known one.
func checkSpelling(method string) error {
	for known := range treatments {
		if rawjson.Resembles(strings.TrimSpace(method), known) {
			return fmt.Errorf("the method must be spelled %q", known)
		}
	}
	return nil
}

func (p *params) readMeta(object []byte) error {
	var version, token []byte
	if err := rawjson.Pick(object, rawjson.Into("_meta", &p.meta)); err != nil {
		return err
	}
	err := rawjson.Pick(p.meta, rawjson.Into(transport.MetaVersion, &version), rawjson.Into("progressToken", &token))
	if p.revision, _ = rawjson.String(version); p.revision != "" {
		p.era = transport.ModernEra
	}
	if !rawjson.IsNull(token) {
		p.progressToken = jsonrpc.ID(token)
	}
	return err
}

func (p *params) readSubject(object []byte) (err error) {
	switch p.treatment {
	case byTool:
		p.name, err = pickString(object, "name")
		return errors.Join(err, rawjson.Pick(object, rawjson.Into("arguments", &p.arguments),
			rawjson.Into("inputResponses", &p.inputResponses), rawjson.Into("requestState", &p.requestState)))
	case byPrompt:
		p.name, err = pickString(object, "name")
		return errors.Join(err, rawjson.Pick(object, rawjson.Into("arguments", &p.arguments)))
	case byResource:
		p.name, err = pickString(object, "uri")
	case byTask:
		p.name, err = pickString(object, "taskId")
	case byReference:
		return p.readReference(object)
	case bySubscription:
		return p.readSubscriptions(object)
	}
	return err
}

func (p *params) readReference(object []byte) error {
	var ref []byte
	if err := rawjson.Pick(object, rawjson.Into("ref", &ref)); err != nil {
		return err
	}
	kind, err := pickString(ref, "type")
	switch {
	case err != nil:
		return err
	case kind == "ref/prompt":
		p.treatment = byPrompt
	case kind == "ref/resource":
		p.treatment = byResource
	default:
		return errors.New(`the reference's "type" must be "ref/prompt" or "ref/resource"`)
	}
	return p.readSubject(ref)
}

func (p *params) readSubscriptions(object []byte) error {
	var wanted, uris []byte
	if err := rawjson.Pick(object, rawjson.Into("notifications", &wanted)); err != nil {
		return err
	}
	if err := rawjson.Pick(wanted, rawjson.Into("resourceSubscriptions", &uris)); err != nil {
		return err
	}
	valid := rawjson.IsNull(uris) || rawjson.IsArray(uris)
	for element := range rawjson.Elements(uris) {
		uri, isString := rawjson.String(element)
		p.resources, valid = append(p.resources, uri), valid && isString
	}
	if !valid {
		return errors.New(`"resourceSubscriptions" must be a list of URIs`)
	}
	return nil
}

func pickString(object []byte, name string) (string, error) {
	var value []byte
	err := rawjson.Pick(object, rawjson.Into(name, &value))
	text, ok := rawjson.String(value)
	if err == nil && (!ok || strings.ContainsRune(text, 0)) {
		err = fmt.Errorf("%q must be a string, without NUL", name)
	}
	return text, err
}
