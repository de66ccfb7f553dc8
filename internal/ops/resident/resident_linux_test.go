package resident

import (
	"slices"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreDropped(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 7   /my bin/toolward
Anonymous:             0 kB
Swap:                  0 kB
2000-3000 r--p 00001000 fe:00 7   /my bin/toolward
Anonymous:             4 kB
Swap:                  0 kB
3000-4000 r--p 00002000 fe:00 7   /my bin/toolward
Anonymous:             0 kB
Swap:                  4 kB
4000-5000 rw-p 00003000 fe:00 7   /my bin/toolward
Anonymous:             0 kB
Swap:                  0 kB
5000-6000 r--p 00000000 fe:00 8   /lib/libc.so.6
Anonymous:             0 kB
Swap:                  0 kB
`
	if got, want := cleanRanges(smaps, "/my bin/toolward"), []addressRange{{0x1000, 0x2000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
