package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"

	"dsh-retry-five/asar"
	"dsh-retry-five/patcher/internal/support"
	"dsh-retry-five/patcher/msg"
)

const manifestName = "package.json"

// A store reads the files of packages: loose ones, or those that an archive lists.
type store interface {
	// stat describes a file without reading it.
	stat(name string) (fs.FileInfo, error)
	// read returns a regular file of at most [maxPatchedSize] bytes.
	read(name string) ([]byte, error)
	// module locates and reads the module file of the package in dir.
	module(dir, file string) (Module, error)
}

// exists reports whether there may be something at name.
func exists(s store, name string) bool {
	_, err := s.stat(name)
	return !absent(err)
}

var versionText = regexp.MustCompile(`^[0-9A-Za-z.+_-]{0,64}`)

// version returns the version of the package in dir, or "". It ends up in
// terminals and scripts, so it is cut at the first character that is unusual.
func version(s store, dir string) string {
	data, err := s.read(path.Join(dir, manifestName))
	var manifest struct{ Version string }
	if err != nil || json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &manifest) != nil {
		return ""
	}
	return versionText.FindString(manifest.Version)
}

// readFile implements store.read for the file name in fsys, which people know as shown.
func readFile(fsys fs.FS, name, shown string) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case absent(err) || err == nil && !info.Mode().IsRegular():
		return nil, missingModule(shown)
	case err != nil:
		return nil, err
	case info.Size() > maxPatchedSize:
		return nil, TooLarge(shown)
	}
	return fs.ReadFile(fsys, name)
}

func missingModule(shown string) error {
	return msg.Refuse("no-packages",
		msg.T("%s is missing", "缺少 %s", shown),
		msg.T("the package is incomplete: install DSH again; if it is whole, %s", "这个包不完整：请重新安装 DSH；如果安装无误，%s", support.Diagnose))
}

// loose is the store of the files under an install's Root.
type loose struct{ in *Install }

func (l loose) stat(name string) (fs.FileInfo, error) { return os.Stat(l.in.Path(name)) }

func (l loose) read(name string) ([]byte, error) { return readFile(os.DirFS(l.in.Root), name, name) }

func (l loose) module(dir, file string) (m Module, err error) {
	if m.Source, err = l.read(file); err != nil {
		return m, err
	}
	if m.Dir, err = l.in.real(dir); err != nil {
		return m, err
	}
	m.File, err = l.in.real(file)
	m.Path = m.File
	return m, err
}

// packed is the store of the files that an install's archive lists.
type packed struct {
	in *Install
	r  *asar.Reader
}

// tree returns the inside of the archive, not yet searched.
func (p packed) tree() *tree {
	return &tree{
		FS: p.r,
		identity: func(dir string) (string, error) {
			entry, err := p.r.Entry(dir)
			return entry.Path, err
		},
		// The header is in memory, so an error is a junk entry, which Electron cannot use either.
		absent: func(error) bool { return true },
		seen:   map[string]bool{},
	}
}

func (p packed) stat(name string) (fs.FileInfo, error) { return fs.Stat(p.r, name) }

func (p packed) read(name string) ([]byte, error) {
	m, err := p.module(path.Dir(name), name)
	return m.Source, err
}

func (p packed) module(dir, file string) (Module, error) {
	archive := p.in.Archive
	entry, err := p.r.Entry(file)
	if absent(err) {
		return Module{}, missingModule(path.Join(archive, file))
	}
	folder, dirErr := p.r.Entry(dir)
	if err := errors.Join(err, dirErr); err != nil {
		return Module{}, badArchive(archive, err)
	}
	m := Module{Dir: path.Join(archive, folder.Path), Path: path.Join(archive, entry.Path), Entry: entry.Path}
	if !entry.Unpacked {
		m.Source, err = readFile(p.r, entry.Path, m.Path)
		return m, badArchive(archive, err)
	}
	// The file on disk is what loads, whatever size the header gives it.
	name := path.Join(archive+unpackedSuffix, entry.Path)
	spelled, err := p.in.lookup(".", name)
	if err != nil {
		return Module{}, err
	}
	onDisk, err := loose{p.in}.module(".", cmp.Or(spelled, name))
	m.File, m.Source = onDisk.File, onDisk.Source
	return m, err
}

// badArchive turns an error from reading the named archive into a refusal, if
// the archive is at fault.
func badArchive(name string, err error) error {
	const code = "bad-archive"
	switch {
	case errors.Is(err, asar.ErrTruncated):
		return msg.Refuse(code,
			msg.T("%s is cut short (%v)", "%[1]s 不完整，末尾被截断", name, reason(err)),
			msg.T("a download, update or copy may not have finished: let it finish, or install DSH again", "下载、更新或复制可能没有完成：请等它完成，或重新安装 DSH"))
	case errors.Is(err, asar.ErrLimit):
		return msg.Refuse(code,
			msg.T("%s is past a limit (%v)", "%[1]s 超出了上限", name, reason(err)),
			msg.T("the limits are far above any known release: if DSH starts from this archive, %s", "这些上限远高于已知的任何版本：如果 DSH 能用这个归档启动，%s", support.Diagnose))
	case errors.Is(err, asar.ErrFormat):
		return msg.Refuse(code,
			msg.T("%s is not a valid asar archive (%v)", "%[1]s 不是有效的 asar 归档", name, reason(err)),
			msg.T("check that it is the right file; if it is, it is damaged: install DSH again", "请确认没有选错文件；如果没错，说明它已损坏，请重新安装 DSH"))
	}
	return err
}

// reason returns err without the path it may name, which could be absolute.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
