package source

import (
	"errors"

	"github.com/toolward/toolward/crawler/internal/fetch"
)

// Explain says in a sentence why something could not be read. It repeats
// nothing of the error that could name a host, a path or a credential.
func Explain(err error) string {
	gone, isRemoval := errors.AsType[*removal](err)
	fault, isFault := errors.AsType[*fetch.Error](err)
	switch {
	case isRemoval && gone.declared:
		return gone.advisory().Summary
	case isRemoval, absent(err):
		return "The registry has no such package or version."
	case errors.Is(err, errIntegrity):
		return "The download could not be matched to a checksum from the registry, so it was not read."
	case isFault:
		return "The registry " + fault.Reason + "."
	}
	return "The package or the settings for its registry could not be read. The site's log has the details."
}
