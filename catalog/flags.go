package catalog

// HighStakes marks a Write that merges code, changes who has access, or changes the server's own limits.
const HighStakes Flag = "high-stakes"

// Flags returns every flag, in the order in which an assessment lists them.
func Flags() []Flag { return []Flag{Secrets, Untrusted, Outbound, HighStakes} }
