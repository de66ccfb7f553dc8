package classify

// Version changes whenever an assessment or a grade may change. It ends with a
// fingerprint of this package's code, lexicon and weights, which `make train` renews.
const Version = "1.9971e2e9"
