// Package resident keeps the parts of the program that a long-running command never uses out of its memory.
package resident

// Trim unmaps the pages of the executable that start-up has touched; those still in use come back one by
// one. Linux may map a file 2 MiB at a time, so initializing every package maps nearly all of the program,
// and each gateway would appear to hold the crawler and the site. Elsewhere Trim does nothing.
func Trim() { trim() }
