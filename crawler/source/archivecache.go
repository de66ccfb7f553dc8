package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/toolward/toolward/internal/localfs/atomicfile"
)

// An archiveCache keeps the archive that was last read of each server, so that a new extractor needs no download.
// A file holds a seal and then the archive. One whose seal does not fit is damaged, or of another release.
type archiveCache struct {
	releaseHost
	folder string
	result *Result
}

func (k archiveCache) download(ctx context.Context, rel release) ([]byte, error) {
	name := sha256.Sum256([]byte(rel.Listing.ID))
	path := filepath.Join(k.folder, hex.EncodeToString(name[:]))
	if kept, err := os.ReadFile(path); err == nil && len(kept) > sha256.Size {
		if data := kept[sha256.Size:]; bytes.Equal(kept[:sha256.Size], seal(rel, data)) {
			return data, nil
		}
	}
	data, err := k.releaseHost.download(ctx, rel)
	if err != nil {
		return nil, err
	}
	if err := atomicfile.Write(path, append(seal(rel, data), data...)); err != nil {
		k.result.warn("%s: its archive was not kept: %v", rel.Listing.ID, err)
	}
	return data, nil
}

func seal(rel release, data []byte) []byte {
	h := sha256.New()
	h.Write([]byte(rel.Checksum + "\x00"))
	h.Write(data)
	return h.Sum(nil)
}
