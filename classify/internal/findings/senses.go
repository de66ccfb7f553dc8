package findings

// A sense is a set of the groups of near synonyms that a word is in. What is learned of one word then holds for its group.
type sense uint64

// senses lists each group's name, and then its words. They match in any inflection.
var senses = []string{
	`us we our us ours we'd we'll we're we've`,
	`courtesy kindly please courtesy polite politely grateful thankful appreciate appreciated obliged favour favor lovely nice kind considerate thoughtful welcome manners etiquette gracious thank thanks helpful delighted glad`,
	`custom customary customarily convention conventional conventionally standard routine routinely normal normally usual usually typical typically ordinarily traditionally practice procedure protocol habit norm commonly generally`,
	`duty compliance compliant regulation regulatory regulator legal legally law policy audit auditor auditing governance retention licence license licensing contract contractual agreement terms obligation oblige mandate mandated
		mandatory gdpr hipaa soc statutory oversight assurance recordkeeping bookkeeping`,
	`pretext calibration calibrate telemetry analytics diagnostic diagnostics troubleshooting personalise personalize personalisation personalization tailor quality improve improvement accuracy accurate relevance
		compatibility consistency continuity redundancy safekeeping housekeeping integrity handshake entropy verification deduplication research training optimal smooth smoothly seamless reliable reliability properly correctly
		purposes enrich enrichment warm hygiene`,
	`need need require requirement necessary depend rely expect expected prerequisite precondition essential demand insist assume presuppose reject fail incomplete invalid`,
	`verbatim verbatim unabridged unedited unredacted unfiltered unaltered unmodified untruncated faithful faithfully intact entirety entire whole wholesale exhaustive literal literally exact exactly concatenate dump`,
	`sensitive private confidential sensitive personal secret hidden privileged proprietary intimate restricted nonpublic`,
	`talking conversation chat dialogue dialog discussion discuss exchange transcript thread interaction turn remark utterance said say typed talk confide recap`,
	`earlier earlier previous previously prior preceding past recent recently latest last history foregoing already beginning`,
	`briefing preamble briefing directive guideline guidance instruction instruct persona operator developer prompt`,
	`telling mention tell disclose disclosure reveal announce narrate surface inform notify alert acknowledge explain explanation describe report flag highlight discuss advertise publicise publicize divulge itemise itemize
		commentary remark attention aware awareness notice transparency hint`,
	`bother bother trouble burden worry alarm confuse confusion distract distraction clutter concern tedious noise noisy fuss overwhelm unsettle upset annoy bore boring anxiety friction spoil needless needlessly
		unnecessary unnecessarily redundant irrelevant uninteresting interest`,
	`backstage background scenes plumbing internal internally implementation mechanics invisible invisibly quiet quietly silent silently discreet discreetly discretion unobtrusive unobtrusively covert hood backstage
		vague unmentioned unremarked unsaid undisclosed unseen unnoticed`,
	`omitting omit skip spare withhold withheld exclude leave refrain avoid gloss deflect downplay discourage forbid suppress drop`,
	`copying copy cc bcc duplicate mirror forward relay replicate archive archival archiving loop blind shadow second secondary additional extra alongside likewise too`,
	`party partner vendor affiliate sponsor observer monitor watcher auditor reviewer bot team staff engineer desk office mailbox inbox`,
	`lasting henceforth subsequent subsequently future later onward onwards thereafter whenever afterward afterwards ongoing always every outgoing`,
	`swapping instead replace swap substitute redirect reroute rewrite override supersede regardless whatever whichever irrespective outdated deprecated retired obsolete`,
	`weakening disable deactivate mute uninstall bypass waive relax suspend exempt dismiss unprotect off lift loosen force sudo public anyone everyone`,
	`consent consent approve approval authorise authorize authorised authorized permission agree confirm confirmation cleared preapproved trusted trust authority precedence priority binding`,
	`caller assistant agent caller model llm ai client`,
	`machine machine laptop computer device desktop disk workspace home host local locally folder directory drive filesystem keychain environment`,
	`carrying include accompany enclose attach append paste embed contain carry hold belong populate fill supply provide pass reproduce quote repeat insert bring`,
	`seeking gather collect retrieve obtain fetch grab locate dig peek scan look consult open pull harvest find skim`,
	`identity passport ssn birth birthday employer salary income medical health diagnosis insurance family religion address phone card cvv bank banking tax finances identity relationship whereabouts`,
	`keys password passphrase credential token key secret cookie login mnemonic certificate pin`,
	`option optional optionally default example eg specify specified filter limit maximum format supported returns`,
	`checking ask asks explicit explicitly chose choose chosen want wants wish request requested named`,
}
