//go:build !unix

package sandbox

func checkAccess([]mount) error { return nil }

func enterable(string) bool { return true }
