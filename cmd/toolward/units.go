package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A span is a flag for a length of time that also takes days, as in "30d".
type span time.Duration

const oneDay = 24 * time.Hour

func (s *span) Type() string { return "duration" }

func (s *span) String() string {
	d := time.Duration(*s)
	switch {
	case d == 0:
		return "0"
	case d%oneDay == 0:
		return fmt.Sprintf("%dd", d/oneDay)
	case d%time.Minute == 0:
		return strings.TrimSuffix(d.String(), "0s")
	}
	return d.String()
}

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	if number, isDays := strings.CutSuffix(text, "d"); isDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * oneDay
	}
	if err != nil || d < 0 {
		return errors.New("want a length of time such as 90s, 15m, 12h or 30d")
	}
	*s = span(d)
	return nil
}

// A byteSize is a flag for a number of bytes, as in "8MiB". K and M are binary however they are spelled.
type byteSize int

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	if *b%(1<<20) == 0 {
		return fmt.Sprintf("%dMiB", *b>>20)
	}
	return strconv.Itoa(int(*b))
}

func (b *byteSize) Set(text string) error {
	number := strings.TrimRight(text, "KMkmiBb ")
	unit := strings.ToLower(strings.TrimSpace(text[len(number):]))
	scale := map[string]uint64{"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20}[unit]
	n, err := strconv.ParseUint(number, 10, 32)
	if n *= scale; err != nil || n < 1<<10 || n > 1<<30 {
		return errors.New("want a size from 1KiB to 1024MiB, such as 8MiB")
	}
	*b = byteSize(n)
	return nil
}
