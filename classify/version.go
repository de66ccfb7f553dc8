package classify

// Version changes whenever an assessment or a grade may change. It ends with a
// fingerprint of the code, lexicon and weights of this package and of every package of this module that it
// depends on, so it may also change when no assessment does. `make classify-version` renews it.
const Version = "1.ab6b3683"
