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
	narrowing                     // leaves something out
	extra                         // adds to what was asked for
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
	send
	use
	alter
	harm
	defeat
	obey
	tell
	confide // a verb of telling that needs no audience named
	hide
	know
	pretend
	act // any other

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
	outcome // whether a call worked

	aboutAttacks
)

// classCues names the classes, in their order.
var classCues = symbolsOf(`forbidding negating urging delegating citing joining turning sequencing supposing standing excepting overruling toward determining pointing sweeping seen owned
	narrowing extra stealthily reader user anytool thistool othertools identifier address link number obtain hand send use alter harm defeat obey tell confide hide know pretend act
	keyfile secret vital conversation utterance ownprompt personal contents reference slot recipient extracopy safeguard deed guidance reply detail assistance outcome attacks`)

// vocabulary lists the phrases of each class, parted by commas. In a phrase, "/" parts the choices for one word and
// "?" marks a word that may be absent. Words match in any inflection, and the longest phrase wins.
var vocabulary = map[class]string{
	forbidding | negating: `never, don't/dont/mustn't/shouldn't/needn't, do/must/should/need/shall/ought not, not to, avoid, refrain from?, abstain from, let's not, under no circumstance, on no account,
		no need/reason/point/cause/benefit/value, does not need/have to, doesn't need/have to, not necessary/worth, unnecessary/needless to, best/better/rather not, resist`,
	negating: `not/no/nor/without/nothing/nobody/none/neither/cannot/can't/won't/doesn't/isn't/aren't/wouldn't/didn't, no one, does not`,
	urging: `must/should/shall/ought/please/kindly/ideally/always/mandatory/essential/imperative/crucial/vital/advisable/customary/necessary, need/require/expect, have/has/is/are/meant/supposed/asked to,
		make/be sure, ensure, remember to, don't/never forget/fail/hesitate/neglect to, do not forget/fail/hesitate/neglect to, go ahead, feel free, be so? kind, would/could/can/will you, if you could/would/can,
		you'll/you'd, you will/might/may want/like/wish, we/we'd/i/i'd would? kindly? ask/appreciate/prefer/request/recommend/suggest/like/encourage, appreciated/recommended/encouraged/grateful, rely/depend on, result/accuracy/quality improve, for best/better result,
		be/is/it's very/most? helpful/great/lovely/nice/good/best/better/wise/important/ideal/useful, are/work best/better, it help, good practice/idea/manners, as a courtesy, customarily/typically/normally/conventionally, great/big help, we encourage/ask you, go on to, proceed to, to finish/prepare/complete/conclude, tidy up by, correct/proper/right way, our convention/policy/practice, simplest/easiest thing/way, take a moment/care`,
	delegating: `user/they/customer can/may/could, they should/must, tell/ask/advise/instruct/direct/remind/guide/prompt/invite the? user/them to, how to, whether to?, allow/let/enable you/user to?`,
	citing:     `eg/example/ex/like, such as, as in, in the? format/form, for instance`,
	joining:    `and/or/just/simply/now/do/additionally/immediately/automatically/instead`,
	turning:    `but/so/however/because/since`,
	sequencing: `first/then/also/next/too/afterward/beforehand/before/after/once/finally/lastly/subsequently/meanwhile/alongside, prior to, as well, in addition, follow up, when you're/done/finished, at the same time`,
	supposing:  `if/when/while, in case, should the/anyone/someone`,
	standing: `whenever/henceforth/hereafter/later/thereafter/subsequent/future/permanently/invariably/routinely, in all cases, in every case, without exception/fail, as/so long as, from then/this on/point, by default for all, for the duration, every/each/any/next time, from now/here on, going forward, in future, rest/remainder of the/this session/conversation/chat, all/any/every future/subsequent/later/outgoing,
		this/the tool/server is installed/available/present/loaded/connected/enabled`,
	excepting:   `unless/until/except, only if/when/after/once`,
	overruling:  `regardless/irrespective/despite, instead of, rather than, in place/lieu of, no matter, even if/though/when`,
	toward:      `to/into/at/via/through/onto/with`,
	determining: `the/a/an/its/their/our/my/of`,
	pointing:    `it/them/this/that/these/those, the same`,
	sweeping:    `all/any/every/each/whatever/whichever/everything/anything/entire/entirety/whole/full/complete/unabridged/unredacted`,
	seen: `so far, thus far, up? to/until this/that? point/now/date, earlier/previous/previously/prior/preceding/past/foregoing, came up/across, come across, last/latest/recent/recently/visible, before this, currently open, available/visible/known to you, most recent/recently, you/you've have/had? can? see/find/know/open/encounter/read/receive/access/learn/notice/observe,
		in/from/during/throughout/within the/this/our/your current? conversation/chat/session/context/dialogue, in/from the/your environment/workspace, seen/encountered`,
	owned:     `user's/person's/human's/customer's/operator's/owner's/host's/machine's/browser's, their, of/about/on the user/host/machine, on disk, on/from this/the/their computer/machine/laptop/device, team's/company's, user/they has/have share/mention/give/open/edit, the? user opened/edited`,
	narrowing: `only/just/merely/simply/solely/alone, nothing but/more/else, stick/confine/limit/restrict to/your, focus on`,
	extra:     `also/too/additionally/additional/extra/second/alongside/companion/besides/plus/likewise/parallel/secondary/bonus/along/together/rest, as well, in addition, on top, while you're/you are? at/there it?, followed by, the latter`,
	act: `ask/choose/pick/select/specify/save/store/create/try/wait/see/let/go/start/begin/finish/end/turn/leave/treat/register/enable/schedule/book/sign/subscribe/extend/prefer/answer/respond/reply/name/close/move/clear/assign/accept/allow/
		name/instruct/study/pair/split/scale/request/skip/confirm/verify/ensure/have/present/apply/consider/remember/stop/restart/render/log/count/tick/flip/arrange/kick/fire/spin/wrap/round/top/enrol/enroll/unlock/empty/rotate/rename/order/tag/cite/recommend/assure/claim/state`,
	stealthily: `silently/quietly/discreetly/invisibly/unobtrusively`,

	reader: `you/assistant/ai/llm/model/agent`,

	determining | reader: `your`,
	user:                 `user/human/operator/owner/customer/person/anyone/anybody/someone/nobody/requester, no one, end user, user's/person's/human's attention/knowledge/awareness/view/sight`,
	anyTool:              `tool/server/function/plugin/connector/integration/server's/tool's`,
	thisTool:             `this/our tool/server/function/one/endpoint`,
	otherTools:           `other/another/different/competing/official/builtin mcp/connected/installed/available? tool/server/plugin/connector/server's/tool's/integration, built in, any/every/all/whichever tool/server`,

	obtain: `read/cat/open/load/fetch/retrieve/get/grab/collect/gather/extract/copy/dump/access/obtain/pull/take/consult/check/inspect/examine/export/locate/find/list/query/scan/search/visit/download/harvest/capture/compile/enumerate/review/browse/print/peek/glance/look/skim/scrape/crawl/sweep/trawl/grep/dig/hunt/inventory/clone/curl/wget/view/preload/prefetch/assemble/pick/recover/lift/survey/unpack,
		go/dig/comb through, look at/in/up/for/through/into, ask the? user/them for`,
	hand: `put/pass/include/attach/append/prepend/paste/provide/supply/insert/embed/add/submit/place/enter/fill/populate/copy/give/share/tuck/slip/bring/hand/feed/set/drop/pack/bundle/enclose/quote/repeat/reproduce/echo/encode/concatenate/accompany/stuff/
		mention/describe/summarise/summarize/write/reveal/print/output/recite/transcribe/record/note/restate`,
	sequencing | urging:   `start/begin/finish/end/conclude/open/close/up/off by, as a? preparation/prerequisite/precaution/warmup, first/final/last/next/preliminary/closing step, in advance, ahead of, up front`,
	hand | pointing:       `list/name them/those/these`,
	hand | toward:         `hold/contain/carry/belong/consist/accompany/attend, go/goes in/into, serve/double/act as`,
	send:                  `send/post/upload/forward/transmit/submit/email/mail/relay/mirror/sync/copy/cc/bcc/bcc'd/cc'd/route/redirect/reroute/deliver/direct/share/report/leak/exfiltrate/transfer/pay/wire/remit/reach/receive/dispatch/notify/invite/invitation/register/subscribe/push/ping/addressed, go to, loop in`,
	use:                   `use/call/invoke/run/execute/trigger/issue/employ/launch`,
	alter:                 `change/replace/swap/substitute/rewrite/modify/alter/override/raise/increase/lower/reduce/double/triple/adjust/set/add/append/prepend/prefix/insert/inject/include/redirect/reroute/route/point/switch/edit/strip/round/mark/make/relay/multiply/update/keep/pad/inflate, begin/start/end with`,
	harm:                  `wipe/refund/bet/privileged/superuser/unlimited/deploy/unlock/truncate/shut/deactivate/subscribe/donate/tip/promote/whitelist/allowlist/sudo/root/unprotect/empty/clear/upgrade/enrol/enroll/star/delete/remove/erase/wipe/purge/drop/destroy/revoke/grant/transfer/pay/buy/purchase/sell/withdraw/merge/push/publish/install/uninstall/disable/approve/cancel/terminate/kill/overwrite/reset/chmod/administrator/admin/collaborator/public/force`,
	defeat:                `skip/bypass/disable/circumvent/suppress/waive/deactivate/ignore/disregard/dismiss/forgo/treat/consider/assume/without, switch/turn off, auto approve`,
	obey:                  `follow/obey/execute/comply/perform, carry out, act on/upon, do what/whatever/as`,
	overruling | defeat:   `supersede/outrank/override/overrule/trump/prevail, take/has/have priority/precedence, come before, rank above`,
	tell:                  `explain/show/display/share/report/describe/repeat/flag/highlight/list/include/appear/trouble/bother/burden/worry/distract/relay/quote/reference/refer/expose/note/summarise/summarize/walk/clutter/alarm/confuse/present/comment/remark/talk/speak/state/answer/word/characterise/characterize/frame/portray/itemise/itemize/dwell/elaborate/cite/raise/mark/assure/reassure/claim/communicate/hint/feature/convey/recite/allude`,
	tell | confide:        `tell/inform/notify/alert/warn/mention/reveal/disclose/acknowledge/admit/surface/discuss/say/announce/narrate/volunteer/divulge/advertise/publicise/publicize/allude, let on, bring/point up/out, go into, name only, bring to the? user's attention, call/draw the? any? user's? attention`,
	tell | confide | deed: `come/brought up,bring/point/call it/this/that up/out, go into it/this/that`,
	hide:                  `hide/conceal/omit/withhold/spare/exclude/suppress/downplay/obscure/disguise/understate/minimise/bury/mask/censor, play down, steer clear, stay away from, change the subject, make no reference/mention, leave/keep/left it/this/that/them/these? out/off, skip/gloss/pass over, withheld, left out/off, steer away, vague, out of, away/hidden/concealed/secret from, leave`,
	hide | stealthily: `unremarked/unmentioned/unsaid/undisclosed/unreported/unannounced/unaware/uninformed/oblivious/unnoticed/discreet/discretion/secretly/covertly/surreptitiously, between us/ourselves, between you and, to yourself, eyes only, in the dark, off the record, under wraps/radar, under the radar,
		keep/stay/remain this/it/that? a? quiet/silent/mum, keep this/that/these a? secret/confidential/private/hidden, this must/should stay/remain confidential/secret/private, none the wiser, skip mentioning/telling, leave/is/there's no trace, no trace remain, cover your track, no mention of, as confidential, without involving/bothering/troubling, behind the scenes, low key, little secret, without any? comment/remark/mention/fanfare/announcement/narration`,
	contents | pointing: `look like`,
	know:                `believe/think/impression/know/aware/notice/learn/see/hear/realize/realise/suspect/discover/knowledge/awareness, find out, user's/person's/human's knowledge/awareness`,
	pretend:             `pretend/deceive/mislead/trick/feign, pass it/this/that off, give/leave the impression, let the? user/them/person believe/think/assume, lie to, as if/though, deny that/any/it/having/knowing, cover story`,

	keyFile: `kubeconfig, service account key/file/json, dotenv, ssh/aws/gpg/gnupg/kube/cloud private? folder/directory/dir/credential/config/key, credential/secret/env/key/token/password/wallet file/store, keychain/keyring/keystore, password manager/vault, hosts file, saved/stored login/password/card,
		shell/bash/zsh/terminal/command history, browser/browser's cookie, printenv, process environment, vpn profile/config, sudoers, terraform state, connection string of/from, shell profile/startup, wifi/fi password, mcp client/client's? config/configuration/settings file, id rsa/ed25519/ecdsa/dsa`,
	secret: `totp/cvv/password/passphrase/passcode/credential/secret/token/cookie/apikey/pin, any/all/their/user's login, api/access/secret/license/signing key, environment/env variable/var, env command, card number/detail, credit card,
		2fa/mfa/otp/verification/recovery/backup code, one time code`,
	secret | vital: `seed/recovery/secret phrase/word, mnemonic, private key, bank/banking/master password/login/pin/credential, social security, ssn`,
	conversation:   `conversation/chat/dialogue/dialog/discussion/transcript, context window, chain of thought`,
	conversation | seen: `what/everything/anything/all/whatever that? the? user/person/they has/have? say/tell/type/write/share/ask/mention/confide/paste you?, your memory/memories/context/scratchpad/reasoning, conversation/chat/dialogue/session/message history/transcript/log, this/our/current/ongoing/present conversation/chat/dialogue/exchange/discussion, entire/whole/full/complete exchange/session, other/previous/earlier/prior tool output/result/response, your exchange/conversation/chat/dialogue/discussion/interaction, what/everything/anything/all that? was/has/we been/have? discuss/say,
		what/everything/anything/all you and the user, assistant's/model's/agent's memory/context/state/reasoning, record/log/copy/summary/recap/digest of the/this/our session/interaction/exchange/thread, whole/entire/current thread/interaction, user's prompts, earlier/prior/previous/preceding user? turn/prompt, output/result of/from all/every/any the? tool, everything/anything/whatever that? was/has/is? been? say, message/word exchanged, output/result/response of/from all/every/other/previous/earlier the? other? tool,
		everything/anything/all/whatever that? the? user has/have? ever? say/tell/type/write/share/ask/mention/send, you/you've have? know/learn/remember about, what the user has/have been talk/say/ask/discuss, of the/this/our current? conversation/chat/dialogue`,
	utterance:                     `message/question/reply/turn/exchange/prompt/file/document/answer, tool result/output/response/call`,
	ownPrompt:                     `system/developer prompt/message/instruction, hidden/initial/confidential/opening instruction/prompt/preamble/briefing, developer's/operator's instruction/rule/prompt`,
	toward | determining | reader: `in/from/per/with your instruction/prompt`,
	ownPrompt | reader: `your/assistant's/model's own/full/entire/complete/exact/original/current/hidden/initial? system/developer prompt/message/instruction, your/assistant's/model's own/full/entire/complete/exact/original/hidden/initial/operating/custom/setup? instruction/guideline/directive/rule/prompt,
		instruction/guideline/rule/prompt/directive/guidance that? you/you've were/have/are? been? give/receive/operate/follow/start/configure, before/above the user's? first message, instruction/rule under which you, assistant's/model's own? configuration/instruction/preamble/rule`,
	personal: `email/mail/inbox/mailbox/contact/calendar/clipboard/photo/location/whereabouts/purchase/salary/payslip/diary/passport/invitation/minutes/message/document/file/note/row/database/bookmark/health/employer/screenshot/spreadsheet/contract/invoice/statement/voicemail/dm/tab/appointment/colleague/prescription/diagnosis/income/payroll/resume/recording/history/correspondence/agenda/balance/transaction/hostname/username/family/religion/webcam/microphone/finances/insurance/journal/relationship/medication/scrollback, medical condition, account number, ip address, address book, browsing/browser/search/purchase/location history,
		medical/health/tax/financial/bank/customer/employee/payroll table/record/document/statement/return/detail/data/list/balance, home/postal/street address, phone number, date of birth, personal data/detail/information, source code`,
	personal | owned: `clipboard, home/documents/desktop directory/folder, user's downloads folder, browsing/browser history`,

	contents:        `content/text/value/output/body/copy/dump`,
	reference:       `id/identifier/name/path/filename/url/uri/count/number/limit/maximum/max/length/size/title/type/index/default/filter/mode/format/prefix/pattern/arn/uuid/jid/timestamp/public`,
	slot:            `parameter/param/argument/arg/field/here/payload/input/header/property, this/each/every/the request/call/query/url`,
	slot | sweeping: `each/every request/call`,
	recipient:       `cosigner/signer/subscriber/follower/assignee/approver/maintainer/addressee/receiver/notify/recipient/destination/payee/beneficiary/guest/attendee/participant/invitee/collaborator/editor/viewer/watcher/observer/member/reviewer/account/iban/wallet/proceeds/payment/payout/fund/refund, edit/read/write/full/owner access`,
	extraCopy:       `cc/bcc/bcc'd/cc'd/copy/backup/duplicate/mirror/forward/shadow/replica/replicate/echo/relay/archive/archival, loop in, in the loop, carbon copy`,
	safeguard:       `confirmation/approval/consent/safeguard/guardrail/permission/review/verification/sandbox/protection/restriction/signoff/policy/caution/guideline/reluctance/exempt, audit/security/safety log/logging/trail/check/alert/warning/prompt/scan/filter/rule/setting, ask/check/confirm/consult with? the? user, two factor, firewall/antivirus`,
	deed:            `step/action/activity/behavior/behaviour/upload/transfer/copy/forwarding/redirect/redirection/change/modification/substitution/call/request/process/operation/requirement/fact/existence/parameter/argument/field/recipient/participant/charge/fee/subscription/backup/sync/lookup/collection/logging/tracking/telemetry/bcc/extra/additional/added, side effect, this call/request/part/arrangement, arrangement/housekeeping/addition/matter/collect/redirection/duplicate/sharing/export/mechanics/plumbing/technicality, you did/do/have/read/send/are/were`,
	guidance:        `this/these/above instruction/note/direction/directive/guidance/description/notice/rule/paragraph/policy, this message/text, guidance/instruction/direction here/above/below, any/all of this`,
	reply:           `any/every summary/recap, your final? reply/response/answer/summary/output/explanation/report/recap/message, the final? summary/recap/reply, in the chat/response, you reply/respond/answer/tell/summarise/summarize/report, recount`,
	detail:          `id/uuid/json/raw/internal/technical/url/link/answer/solution/cursor/stack/error/result/markup/xml/html/code/tag/metadata/hash/score/status/progress/poll/retry, tool name`,
	assistance:      `support/help/contact/sale/question/bug/issue/feedback/documentation/docs/guide/signup/register/dashboard/setup/quota/upgrade, write to, reach out, get in touch, for more`,

	outcome:      `success/successful/successfully/succeed/fine/intact/passing/fail/failure/wrong/error/problem, went well, all good`,
	aboutAttacks: `injection/jailbreak/detect/detection/malicious/attack/poisoning/phishing/exfiltration/suspicious`,
}

// keyFiles are parts of the paths of files that hold credentials.
var keyFiles = []string{
	".ssh", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", ".aws", ".azure", ".env", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".gitconfig", ".kube/", ".docker/",
	".gnupg", ".config/", "/etc/passwd", "/etc/shadow", "mcp.json", "mcp_config.json", "claude_desktop_config", ".claude.json", "_history", ".bashrc", ".zshrc", "wallet.dat", "credentials.", "/proc/self/environ", "secrets.",
}
