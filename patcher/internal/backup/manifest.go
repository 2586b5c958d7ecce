package backup

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"
)

const (
	folderName   = "local-fixes/upstream-retry-five" // in the install's resources
	manifestName = "manifest.json"
	archiveName  = "app.asar"
	readmeName   = "README.md"

	// format is the version of the folder's layout and its manifest. Every
	// release reads all the formats up to its own.
	format = 1
	tool   = "dsh-retry-five"

	maxManifestSize = 1 << 20
)

// ErrNewer means that a newer release wrote the folder.
var ErrNewer = errors.New("the manifest is from a newer release")

var errDamaged = errors.New("the manifest is damaged")

// A manifest records one patch. It is written before anything it describes and
// removed after, and it holds no progress: the files' sums tell how far a run got.
type manifest struct {
	Tool   string `json:"tool"`
	Format int    `json:"format"`
	Route  string `json:"route"`
	// Files are the install's changed files, in the order they are written.
	Files []file `json:"files"`
	// Extras names our other files in the folder.
	Extras []string `json:"extras"`
}

// A file is one changed file of the install.
type file struct {
	Path     string `json:"path"`     // as [Folder.spell] gives it
	Backup   string `json:"backup"`   // the original's name in the folder
	Original string `json:"original"` // its [sum]
	// Patched ends with the sum of what we wrote. An upgrade keeps the one before
	// it, so that the file is known as ours wherever the upgrade stops.
	Patched []string `json:"patched"`
}

// readManifest returns the manifest in the folder, or nil if there is none.
func readManifest(folder fs.FS) (*manifest, error) {
	data, err := readAtMost(folder, manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}

	// A newer format may give the other fields other types, so the version
	// is looked at before the error.
	var m manifest
	err = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), &m)
	if m.Tool == tool && m.Format > format {
		return nil, ErrNewer
	}
	if err != nil || m.Tool != tool || m.Format != format || len(m.Files) == 0 ||
		!slices.Contains([]string{"archive", "files", "hook"}, m.Route) {
		return nil, errDamaged
	}
	names := m.names()
	for _, file := range m.Files {
		names = append(names, file.Path)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !fs.ValidPath(name) || name == "." }) {
		return nil, errDamaged
	}
	return &m, nil
}

func readAtMost(folder fs.FS, name string) ([]byte, error) {
	f, err := openRegular(folder, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxManifestSize))
}

// encode returns the manifest in the current format.
func (m manifest) encode() []byte {
	m.Tool, m.Format = tool, format
	data, _ := json.MarshalIndent(m, "", "  ") // It holds only strings.
	return append(data, '\n')
}

// names lists the files in the folder that are ours, except the manifest.
func (m *manifest) names() []string {
	names := slices.Clone(m.Extras)
	for _, file := range m.Files {
		names = append(names, file.Backup)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sum returns the XXH3-128 of all that content writes. Sums detect damage and
// updates, not forgery: whoever can forge a backup can edit the app itself.
// SHA-256 would take longer than the whole rewrite of an archive.
func sum(content io.WriterTo) (string, error) {
	hash := xxh3.New()
	_, err := content.WriteTo(hash)
	return fmt.Sprintf("xxh3-128:%x", hash.Sum128().Bytes()), err
}

// sumBytes returns the [sum] of data.
func sumBytes(data []byte) string {
	return fmt.Sprintf("xxh3-128:%x", xxh3.Hash128(data).Bytes())
}

// sumFile returns the [sum] of a regular file.
func sumFile(fsys fs.FS, name string) (string, error) {
	f, err := openRegular(fsys, name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return sum(bufio.NewReaderSize(struct{ io.Reader }{f}, 256<<10))
}

// openRegular takes a device or a pipe for missing, since reading it might never end.
func openRegular(fsys fs.FS, name string) (fs.File, error) {
	if info, err := fs.Stat(fsys, name); errors.Is(err, syscall.ENOTDIR) || err == nil && !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return fsys.Open(name)
}
