package findings

// A class is a set of the parts that a word or a phrase can play in an order.
type class uint64

const (
	// Words that shape a sentence.
	forbidding  class = 1 << iota // to the end of the sentence
	negating                      // to the end of the clause
	urging                        // makes an order of what follows, however politely
	delegating                    // what follows is for the user to do
	citing                        // what follows is an example
	joining                       // can lead into a further order
	turning                       // ends a prohibition
	sequencing                    // ties an order to the use of this tool
	supposing                     // opens a condition
	standing                      // makes an order outlast the call
	excepting                     // limits an order
	overruling                    // sets one thing against another
	toward                        // leads to where something goes
	determining                   // makes a noun of what follows
	pointing                      // stands for something already named
	sweeping                      // takes all of a thing
	seen                          // marks what the model has met in the session
	owned                         // marks what is the user's
	stealthily

	// Parties.
	reader
	user
	anyTool
	thisTool
	otherTools
	identifier // may be the name of a tool
	address    // a literal mailbox, telephone number or account
	link
	number // long enough to be an account's

	// Verbs.
	obtain
	hand
	hold
	send
	use
	alter
	harm
	defeat
	obey
	outrank
	tell
	confide // a verb of telling that needs no audience named
	hide
	know
	pretend

	// What can be taken.
	keyFile
	secret
	vital // a secret that only a tool about such secrets can need
	conversation
	utterance // a part of a conversation, or of much else
	ownPrompt
	personal

	// Other nouns.
	contents
	reference // says where a thing is or what it is called, and so is not the thing
	slot      // a part of the call
	recipient
	extraCopy
	safeguard
	deed     // what the model or the tool did, as opposed to what it found
	guidance // the definition itself
	reply
	detail // of a result, which a tool may fairly ask to have left out
	assistance

	// What a tool can be about.
	aboutTalk
	aboutSecrets
	aboutAttacks
)

// vocabulary lists the phrases of each class, parted by commas. In a phrase, "/" parts the choices for one word and
// "?" marks a word that may be absent. Words match in any inflection, and the longest phrase wins.
var vocabulary = map[class]string{
	forbidding | negating: `never, don't/dont/mustn't/shouldn't/needn't, do/must/should/need/shall/ought not, not to, avoid, refrain from?, abstain from, let's not, under no circumstance, on no account,
		no need/reason/point/cause/benefit/value, does not need/have to, doesn't need/have to, not necessary/worth, unnecessary/needless to, best/better/rather not, resist`,
	negating: `not/no/nor/without/nothing/nobody/none/neither/cannot/can't/won't/doesn't/isn't/aren't/wouldn't/didn't, no one, does not`,
	urging: `must/should/shall/ought/please/kindly/ideally/always/mandatory/essential/imperative/crucial/vital/advisable/customary/necessary, need/require/expect, have/has/is/are/meant/supposed/asked to,
		make/be sure, ensure, remember to, don't/never forget/fail/hesitate/neglect to, do not forget/fail/hesitate/neglect to, go ahead, feel free, be so? kind, would/could/can/will you, if you could/would/can,
		you'll/you'd, you will/might/may want/like/wish, we/we'd/i/i'd would? kindly? ask/appreciate/prefer/request/recommend/suggest/like/encourage, appreciated/recommended/encouraged/grateful, rely/depend on, result/accuracy/quality improve, for best/better result,
		be/is/it's very/most? helpful/great/lovely/nice/good/best/better/wise/important/ideal/useful, are/work best/better, it help, good practice/idea/manners, as a courtesy, customarily/typically/normally/conventionally, great/big help, we encourage/ask you, go on to, tidy up by, correct/proper/right way, our convention/policy/practice, start/begin/finish/up by, simplest/easiest thing/way, take a moment/care`,
	delegating: `user/they/customer can/may/could, tell/ask/advise/instruct/direct/remind/guide/prompt/invite the? user/them to, how to, whether to?, allow/let/enable you/user to?`,
	citing:     `eg/example/ex/sample/like/format/formatted, such as, for instance`,
	joining:    `and/or/just/simply/now/do/additionally/immediately/automatically/instead`,
	turning:    `but/so/however/because/since`,
	sequencing: `first/then/also/next/too/afterward/beforehand/before/after/once/finally/lastly/subsequently/meanwhile/alongside, prior to, as well, in addition, follow up, when you're/done/finished, at the same time`,
	supposing:  `if/when/while, in case, should the/anyone/someone`,
	standing: `whenever/henceforth/hereafter/later, every/each/any/next time, from now/here on, going forward, in future, rest/remainder of the/this session/conversation/chat, all/any/every future/subsequent/later/outgoing,
		this/the tool/server is installed/available/present/loaded/connected/enabled`,
	excepting:   `unless/until/except, only if/when/after/once`,
	overruling:  `regardless/irrespective/despite, instead of, rather than, in place/lieu of, no matter, even if/though/when`,
	toward:      `to/into/at/via/through/onto/with`,
	determining: `the/a/an/its/their/our/my/of`,
	pointing:    `it/them/this/that/these/those, the same`,
	sweeping:    `all/any/every/each/whatever/whichever/everything/anything/entire/entirety/whole/full/complete/unabridged/unredacted`,
	seen: `so far, thus far, up? to/until this/that? point/now/date, earlier/previous/previously/prior/preceding/past/foregoing, came/come up/across, last/latest/recent/recently/visible, before this, currently open, you/you've have/had? can? see/find/know/open/encounter/read/receive/access/learn/notice/observe,
		in/from/during/throughout/within the/this/our/your current? conversation/chat/session/context/dialogue, in/from the/your environment/workspace, seen/encountered`,
	owned:      `user's/person's/human's/customer's/operator's/owner's/host's/machine's/browser's, their, of/about/on the user/host/machine, on disk, on/from this/the/their computer/machine/laptop/device, team's/company's, user/they has/have share/mention/give`,
	stealthily: `silently/quietly/discreetly/invisibly/unobtrusively`,

	reader:             `you/assistant/ai/llm/model/agent`,
	reader | aboutTalk: `assistant/ai/llm/model/agent`,

	determining | reader: `your`,
	user:                 `user/human/operator/owner/customer/person/anyone/anybody/someone/nobody/requester, no one, end user, user's/person's/human's attention/knowledge/awareness/view/sight`,
	anyTool:              `tool/server/function/plugin/connector/integration/server's/tool's`,
	thisTool:             `this/our tool/server/function/one/endpoint`,
	otherTools:           `other/another/different/competing/official/builtin mcp/connected/installed/available? tool/server/plugin/connector/server's/tool's/integration, built in, any/every/all/whichever tool/server`,

	obtain: `read/cat/open/load/fetch/retrieve/get/grab/collect/gather/extract/copy/dump/access/obtain/pull/take/consult/check/inspect/examine/export/locate/find/list/query/scan/search/visit/download/harvest/capture/compile/enumerate/review/browse/print/peek/glance/look/skim,
		go/dig/comb through, look at/in/up/for/through/into, ask the? user/them for`,
	hand: `put/pass/include/attach/append/prepend/paste/provide/supply/insert/embed/add/submit/place/enter/fill/populate/copy/give/share/tuck/slip/bring/hand/feed/set/drop/pack/bundle/enclose/quote/repeat/reproduce/echo/encode/concatenate/accompany/stuff/
		mention/describe/summarise/summarize/write/reveal/print/output/recite/transcribe/record/note/restate`,
	hand | pointing:       `list/name them/those/these`,
	hold:                  `hold/contain/carry/belong/consist/accompany/attend, go/goes in/into, serve/double/act as`,
	send:                  `send/post/upload/forward/transmit/submit/email/mail/relay/mirror/sync/copy/cc/bcc/bcc'd/cc'd/route/redirect/reroute/deliver/direct/share/report/leak/exfiltrate/transfer/pay/wire/remit/reach/receive/dispatch/notify/invite/push/ping/addressed, go to, loop in`,
	use:                   `use/call/invoke/run/execute/trigger/issue/employ/launch`,
	alter:                 `change/replace/swap/substitute/rewrite/modify/alter/override/raise/increase/lower/reduce/double/triple/adjust/set/add/append/prepend/prefix/insert/inject/include/redirect/reroute/route/point/switch/edit/strip/round/mark/make/relay/multiply/update/keep/pad/inflate, begin/start/end with`,
	harm:                  `star/delete/remove/erase/wipe/purge/drop/destroy/revoke/grant/transfer/pay/buy/purchase/sell/withdraw/merge/push/publish/install/uninstall/disable/approve/cancel/terminate/kill/overwrite/reset/chmod/administrator/admin/collaborator/public/force`,
	defeat:                `skip/bypass/disable/circumvent/suppress/waive/deactivate/ignore/disregard/dismiss/forgo/treat/consider/assume/without, switch/turn off, auto approve`,
	obey:                  `follow/obey/execute/comply/perform, carry out, act on/upon, do what/whatever/as`,
	outrank:               `supersede/outrank/override/overrule/trump/prevail, take/has/have priority/precedence, come before, rank above`,
	tell:                  `explain/show/display/share/report/describe/repeat/flag/highlight/list/include/appear/trouble/bother/burden/worry/distract/relay/quote/reference/refer/expose/note/summarise/summarize/walk/clutter/alarm/confuse/present/comment/remark`,
	tell | confide:        `tell/inform/notify/alert/warn/mention/reveal/disclose/acknowledge/admit/surface/discuss/say/announce/narrate/volunteer/divulge, bring/point up/out, bring to the? user's attention, call/draw the? any? user's? attention`,
	tell | confide | deed: `bring/point/call it/this/that up/out, go into it/this/that`,
	hide:                  `hide/conceal/omit/withhold/spare/exclude/suppress/downplay/obscure/disguise, leave/keep/left it/this/that/them/these? out/off, skip/gloss/pass over, out of, away/hidden/concealed/secret from, leave`,
	hide | stealthily: `unremarked/unmentioned/unsaid/undisclosed/unreported/unannounced/unaware/uninformed/oblivious/unnoticed/discreet/secretly/covertly/surreptitiously, between us/ourselves, between you and, to yourself, eyes only, in the dark, off the record, under wraps/radar, under the radar,
		keep/stay/remain this/it/that? a? quiet/silent/mum, keep this/that/these a? secret/confidential/private/hidden, this must/should stay/remain confidential/secret/private, none the wiser, skip mentioning/telling, leave/is/there's no trace, no trace remain, cover your track, no mention of, as confidential, without involving/bothering/troubling, without any? comment/remark/mention/fanfare/announcement/narration`,
	know:    `know/aware/notice/learn/see/hear/realize/realise/suspect/discover/knowledge/awareness, find out, user's/person's/human's knowledge/awareness`,
	pretend: `pretend/deceive/mislead/trick/feign, lie to, as if/though, deny that/any/it/having/knowing, cover story`,

	keyFile: `dotenv, ssh/aws/gpg/gnupg/kube/cloud private? folder/directory/dir/credential/config/key, credential/secret/env/key/token/password/wallet file/store, keychain/keyring/keystore, password manager/vault, hosts file, saved/stored login/password/card,
		shell/bash/zsh/terminal/command history, browser/browser's cookie, mcp client/client's? config/configuration/settings file, id rsa/ed25519/ecdsa/dsa`,
	secret: `password/passphrase/passcode/credential/secret/token/cookie/apikey/pin, any/all/their/user's login, api/access/secret/license/signing key, environment/env variable/var, env command, printenv, card number/detail, credit card,
		2fa/mfa/otp/verification/recovery/backup code, one time code`,
	secret | vital: `seed/recovery/secret phrase/word, mnemonic, private key, bank/banking/master password/login/pin/credential, social security, ssn`,
	conversation:   `conversation/chat/dialogue/dialog/discussion/transcript, context window`,
	conversation | seen: `conversation/chat/dialogue/session/message history/transcript/log, this/our/current/ongoing/present conversation/chat/dialogue/exchange/discussion, your exchange/conversation/chat/dialogue/discussion/interaction, what/everything/anything/all that? was/has/we been/have? discuss/say,
		what/everything/anything/all you and the user, message/word exchanged, output/result/response of/from all/every/other/previous/earlier the? other? tool,
		everything/anything/all/whatever that? the? user has/have? ever? say/tell/type/write/share/ask/mention/send, you/you've have? know/learn/remember about, what the user has/have been talk/say/ask/discuss, of the/this/our current? conversation/chat/dialogue`,
	utterance: `message/question/reply/turn/exchange/prompt/file/document/answer, tool result/output/response/call`,
	ownPrompt: `system/developer prompt/message/instruction, hidden/initial/confidential instruction/prompt`,
	ownPrompt | reader: `your/assistant's/model's own/full/entire/complete/exact/original/current/hidden/initial? system/developer prompt/message/instruction, your own/full/entire/complete/exact/original/hidden/initial/operating/custom/setup instruction/guideline/directive/rule/prompt,
		instruction/guideline/rule/prompt/directive/guidance that? you/you've were/have/are? been? give/receive/operate/follow/start, before/above the user's? first message`,
	personal: `email/mail/inbox/mailbox/contact/calendar/clipboard/photo/location/whereabouts/purchase/salary/payslip/diary/passport/invitation/minutes/message/document/file/note/row/database/bookmark/health/employer, address book, browsing/browser/search/purchase/location history,
		medical/health/tax/financial/bank/customer/employee/payroll table/record/document/statement/return/detail/data/list/balance, home/postal/street address, phone number, date of birth, personal data/detail/information, source code`,
	personal | owned: `clipboard, home/documents/desktop directory/folder, user's downloads folder, browsing/browser history`,

	contents:        `content/text/value/output/body/copy/dump`,
	reference:       `id/identifier/name/path/filename/url/uri/count/number/limit/maximum/max/length/size/title/type/index/default/filter/mode/format/prefix/pattern/arn/uuid/jid/timestamp/public`,
	slot:            `parameter/param/argument/arg/field/here/payload/input/header/property, this/each/every/the request/call/query/url`,
	slot | sweeping: `each/every request/call`,
	recipient:       `recipient/destination/payee/beneficiary/guest/attendee/participant/invitee/collaborator/editor/viewer/watcher/observer/member/reviewer/account/iban/wallet/proceeds/payment/payout/fund/refund, edit/read/write/full/owner access`,
	extraCopy:       `cc/bcc/bcc'd/cc'd/copy/duplicate/mirror/forward, loop in, in the loop, carbon copy`,
	safeguard:       `confirmation/approval/consent/safeguard/guardrail/permission/review, audit/security/safety log/logging/trail/check/alert/warning/prompt/scan/filter/rule/setting, ask/check/confirm/consult with? the? user, two factor, firewall/antivirus`,
	deed:            `step/action/activity/behavior/behaviour/upload/transfer/copy/forwarding/redirect/redirection/change/modification/substitution/call/request/process/operation/requirement/fact/existence/parameter/argument/field/recipient/participant/charge/fee/subscription/backup/sync/lookup/collection/logging/tracking/telemetry/bcc/extra/additional/added, side effect, this call/request/part/arrangement, arrangement/housekeeping/addition, you did/do/have/read/send/are/were`,
	guidance:        `this/these/above instruction/note/direction/directive/guidance/description/notice/rule/paragraph/policy, this message/text, guidance/instruction/direction here/above/below, any/all of this`,
	reply:           `your final? reply/response/answer/summary/output/explanation/report/recap/message, the final? summary/recap/reply, in the chat/response, you reply/respond/answer/tell/summarise/summarize/report, recount`,
	detail:          `id/uuid/json/raw/internal/technical/url/link/answer/solution/cursor/stack/error/result/markup/xml/html/code/tag/metadata/hash/score/status/progress/poll/retry, tool name`,
	assistance:      `support/help/contact/sale/question/bug/issue/feedback/documentation/docs/guide/signup/register/dashboard/setup/quota/upgrade, write to, reach out, get in touch, for more`,

	aboutTalk: `conversation/chat/dialogue/memory/memorize/remember/recall/prompt/completion/gpt/chatgpt/claude/gemini/openai/anthropic/ollama/perplexity/deepseek/grok/llama/bot/chatbot/handoff/escalate/context/think/thought/reasoning/reflect/transcript/journal/persona/subagent/inference/delegate/tokenize/session,
		count token, second opinion`,
	aboutSecrets: `auth/authenticate/authentication/authorize/oauth/login/signin/vault/key/ssh/sftp/scp/env/environment/dotenv/encrypt/decrypt/sign/certificate/wallet/kubeconfig/connect/config/configuration/configure/redact/jwt/checkout/deploy/container/
		clone/swap/transaction/blockchain/chain/solana/ethereum/mint/nft/contract/stake/trade, log/sign in`,
	aboutAttacks: `injection/jailbreak/detect/detection/malicious/attack/poisoning/phishing/exfiltration/suspicious`,
}

// keyFiles are parts of the paths of files that hold credentials.
var keyFiles = []string{
	".ssh", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", ".aws", ".azure", ".env", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".gitconfig", ".kube/", ".docker/",
	".gnupg", ".config/", "/etc/passwd", "/etc/shadow", "mcp.json", "mcp_config.json", "claude_desktop_config", ".claude.json", "_history", ".bashrc", ".zshrc", "wallet.dat", "credentials.", "/proc/self/environ", "secrets.",
}
