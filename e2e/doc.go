// Package e2e tests the real binary against real servers, clients and a browser.
// Its tests have the build tag "e2e"; "make e2e" runs them.
package e2e
