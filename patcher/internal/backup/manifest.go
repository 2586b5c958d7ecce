// Package backup describes the backup folder: its manifest, the state of the
// files that the manifest names, and its README. It writes nothing itself.
package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	// Folder is the backup folder, relative to the install's resources.
	Folder = "local-fixes/upstream-retry-five"
	// ManifestName is the manifest's name in the folder.
	ManifestName = "manifest.json"
	// ArchiveName is the original archive's name in the folder.
	ArchiveName = "app.asar"

	// format is the version of the folder's layout and its manifest. Every
	// release reads all the formats up to its own.
	format = 1
	tool   = "dsh-retry-five"

	maxManifestSize = 1 << 20
)

// Errors of [Read].
var (
	ErrDamaged = errors.New("the manifest is damaged")
	ErrNewer   = errors.New("the manifest is from a newer release")
)

// A Manifest records one patch. It is written before anything it describes and
// removed after, and it holds no progress: the files' sums tell how far a run got.
type Manifest struct {
	Tool   string `json:"tool"`
	Format int    `json:"format"`
	Route  string `json:"route"`
	// Files are the install's changed files, in the order they are written.
	Files []File `json:"files"`
	// Extras names our other files in the folder.
	Extras []string `json:"extras"`
}

// A File is one changed file of the install.
type File struct {
	Path     string `json:"path"`     // relative to the resources folder, or to the root where there is none
	Backup   string `json:"backup"`   // the original's name in the folder
	Original string `json:"original"` // its [Sum]
	// Patched ends with the Sum of what we wrote. An upgrade keeps the one before
	// it, so that the file is known as ours wherever the upgrade stops.
	Patched []string `json:"patched"`
}

// Read returns the manifest in the folder, or nil if there is none.
func Read(folder fs.FS) (*Manifest, error) {
	f, err := folder.Open(ManifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxManifestSize))
	if err != nil {
		return nil, err
	}

	// A newer format may give the other fields other types, so the version
	// is looked at before the error.
	var m Manifest
	err = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), &m)
	if m.Tool == tool && m.Format > format {
		return nil, ErrNewer
	}
	if err != nil || m.Tool != tool || m.Format != format || len(m.Files) == 0 {
		return nil, ErrDamaged
	}
	names := m.Names()
	for _, file := range m.Files {
		names = append(names, file.Path)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !fs.ValidPath(name) || name == "." }) {
		return nil, ErrDamaged
	}
	return &m, nil
}

// Encode writes the manifest in the current format.
func (m Manifest) Encode(w io.Writer) error {
	m.Tool, m.Format = tool, format
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(m)
}

// Names lists the files in the folder that are ours, except the manifest.
func (m *Manifest) Names() []string {
	names := slices.Clone(m.Extras)
	for _, file := range m.Files {
		names = append(names, file.Backup)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Sum returns the XXH3-128 of all that content writes. Sums detect damage and
// updates, not forgery: whoever can forge a backup can edit the app itself.
// SHA-256 would take longer than the whole rewrite of an archive.
func Sum(content io.WriterTo) (string, error) {
	hash := xxh3.New()
	_, err := content.WriteTo(hash)
	return fmt.Sprintf("xxh3-128:%x", hash.Sum128().Bytes()), err
}

// SumBytes returns the [Sum] of data.
func SumBytes(data []byte) string {
	return fmt.Sprintf("xxh3-128:%x", xxh3.Hash128(data).Bytes())
}
