// Package catalog is Toolward's domain: servers, the snapshots of their tools,
// what is concluded about those tools, and how all of it changes. It does no I/O.
//
// Sources report an [Observation] each. The [Listing] values that belong
// together merge into a [Server]; one of its snapshots is [Current]; and the two
// make a [Record] once every tool has an [Assessment].
//
// All text in these types comes from strangers and must be escaped where it is shown.
package catalog
