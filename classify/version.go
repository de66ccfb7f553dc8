package classify

// Version changes whenever an assessment or a grade may change. It ends with a
// fingerprint of this package's code, lexicon and weights, and of the code that it imports
// from this module. `make classify-version` renews it.
const Version = "1.fcaa00a1"
