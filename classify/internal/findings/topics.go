package findings

// A topic is a set of fields of work. Two words of one field are related, though they share no letters.
type topic uint64

// The first lines of topics.
const (
	common topic = 1 << iota // words that tie nothing to anything
	talk
	secrets
)

// topics lists the words of each field. They match in any inflection, and a word may be in several.
var topics = []string{
	`a an the of to in on at by for from with as into and or but if is are be been was it its this that these those not no do does so up we our you your they their them user user's tool server mcp use call get
		list set all any each every new please first also data result request return give one two other should must can will may has have when which what how then than there here only more some about before after
		make add create update delete remove read write run send find show check turn take value name text current specific specified using information`,
	`conversation chat dialogue memory memorize remember recall prompt completion gpt chatgpt claude gemini openai anthropic ollama perplexity deepseek grok llama llm bot chatbot handoff handover escalate think thought
		reasoning reflect transcript journal persona subagent inference delegate tokenize opinion assistant agent context discussion compact recap minutes dialog`,
	`auth authenticate authentication authorize oauth login signin vault key ssh sftp scp env environment dotenv encrypt decrypt sign certificate wallet kubeconfig connect config configuration configure redact jwt
		secret credential password passphrase token cookie keychain netrc pem gpg otp mfa leak breach keyring sso password mnemonic seed`,
	`mail message unread email gmail inbox mailbox outlook smtp bcc cc newsletter draft attachment correspondence reply sender recipient forward voicemail phishing spam`,
	`message slack sms whatsapp telegram discord dm channel thread tweet voicemail`,
	`calendar plan event schedule agenda appointment meeting attendee guest invitation booking reservation briefing availability interview reschedule`,
	`contact address colleague friend crm lead customer phone birthday`,
	`file document resume pdf folder directory filesystem disk drive desktop download upload spreadsheet attach ocr scan cv docx csv`,
	`pay payment transaction price invoice bank banking transfer refund charge fee payout payee fund money billing purchase buy order cart checkout subscription subscribe expense budget tax salary payroll receipt stripe donation donate card iban ledger spend spending statement balance loan mortgage income finance financial accounting credit debit payslip insurance`,
	`wallet crypto blockchain solana ethereum eth btc bitcoin mint nft swap stake trade mnemonic broker brokerage portfolio`,
	`git github gitlab repository repo branch commit push merge clone gist pr fork diff release tag code source review lint`,
	`database db sql table postgres mysql sqlite mongo migration schema row transaction query`,
	`shell terminal bash zsh command script sudo cron crontab exec daemon dotfile`,
	`npm pip package dependency install registry library plugin extension`,
	`deploy deployment cloud aws gcp azure kubernetes kube kubectl cluster pod container docker bucket terraform production instance helm`,
	`firewall dns proxy vpn network port router wifi tls ssl webhook tunnel`,
	`browser tab bookmark browse cookie website screenshot`,
	`admin administrator role permission access collaborator grant privilege iam owner member invite`,
	`audit log logging monitor monitoring alert alarm antivirus telemetry`,
	`location passport nearby map gps weather whereabouts route travel flight hotel trip visa ship shipping delivery deliver courier`,
	`health medical patient prescription diagnosis fitness doctor symptom medicine medication pharmacy clinic insurance condition`,
	`photo camera microphone picture webcam recording image album screenshot screen`,
	`clipboard paste`,
	`identity kyc passport ssn birth visa applicant application taxpayer tax onboarding`,
	`debug crash error stack trace diagnose diagnostic log troubleshoot`,
	`moderate moderation ban block mute hide anonymous incognito silent spoiler surprise quiz riddle puzzle game guess`,
	`ticket issue jira task bug support helpdesk`,
	`backup snapshot restore archive`,
	`door lock unlock thermostat garage`,
}
