package txn

// These tests run on every system. A fault at each file operation, owners and
// modes are tested through the built program, in patcher/safety.

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/msg"
)

// files holds each file's content by name. A folder that is empty ends in a slash.
type files map[string]string

func (f files) write(t *testing.T) (root string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	fixtures.Check(t, err)
	for name, text := range f {
		fixtures.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		fixtures.Check(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	return root
}

func holds(t *testing.T, root string, want files) {
	t.Helper()
	got, fsys := files{}, os.DirFS(root)
	fixtures.Check(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if !entry.IsDir() {
			data, err := fs.ReadFile(fsys, name)
			got[name] = string(data)
			return err
		}
		entries, err := fs.ReadDir(fsys, name)
		if len(entries) == 0 && name != "." {
			got[name+"/"] = ""
		}
		return err
	}))
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %q; want %q", got, want)
	}
}

func goAhead() error { return nil }

var before = files{"a": "old a", "b": "old b", "gone": "x", "tree/old": "x"}

// everyKind has a change of each kind, and replaces "b" last.
func everyKind(t *testing.T) []Change {
	return []Change{
		{Path: "新 folder/saved", Link: "a"},
		Put("a", []byte("new a")),
		{Path: "gone"},
		{Path: "never there"},
		{Path: "tree", Tree: files{"d/kept": "kept", "patched": "old"}.write(t), Patched: map[string][]byte{"patched": []byte("new")}},
		Put("b", []byte("new b")),
	}
}

func TestCommit(t *testing.T) {
	root := before.write(t)
	fixtures.Check(t, Commit(root, everyKind(t), goAhead))
	holds(t, root, files{"a": "new a", "b": "new b", "新 folder/saved": "old a", "tree/d/kept": "kept", "tree/patched": "new"})
}

type broken struct{ Bytes }

var errBroken = errors.New("broken")

func (broken) WriteTo(io.Writer) (int64, error) { return 0, errBroken }

func TestFailedCommitChangesNothing(t *testing.T) {
	root := before.write(t)
	for name, test := range map[string]struct {
		more  []Change
		ready func() error
		want  error
	}{
		"while staging": {[]Change{{Path: "c", Content: broken{}}}, goAhead, errBroken},
		"backed out":    {nil, func() error { return errBroken }, errBroken},
		"at the last rename": {nil, func() error {
			return os.Remove(filepath.Join(root, "b"+newSuffix))
		}, fs.ErrNotExist},
	} {
		t.Run(name, func(t *testing.T) {
			if err := Commit(root, append(everyKind(t), test.more...), test.ready); !errors.Is(err, test.want) {
				t.Errorf("got %v; want %v", err, test.want)
			}
			holds(t, root, before)
		})
	}
}

func TestBadPathsAreRefused(t *testing.T) {
	root := before.write(t)
	for name, code := range map[string]string{"../out": "outside-install", "/out": "outside-install", "tree/../../out": "outside-install", "tree": "in-the-way"} {
		err := Commit(root, []Change{Put("a", nil), Put(name, nil)}, goAhead)
		if refusal, ok := errors.AsType[*msg.Refusal](err); !ok || refusal.Code != code {
			t.Errorf("%s: got %v; want the refusal %q", name, err, code)
		}
	}
	holds(t, root, before)
}

func TestOnlyAFileWithOneNameIsLinked(t *testing.T) {
	root := files{"alone": "1", "shared": "2"}.write(t)
	stat := func(name string) fs.FileInfo {
		info, err := os.Stat(filepath.Join(root, name))
		fixtures.Check(t, err)
		return info
	}
	fixtures.Check(t, os.Link(filepath.Join(root, "shared"), filepath.Join(root, "theirs")))
	fixtures.Check(t, Commit(root, []Change{{Path: "link", Link: "alone"}, {Path: "copy", Link: "shared"}}, goAhead))
	if !os.SameFile(stat("link"), stat("alone")) || os.SameFile(stat("copy"), stat("shared")) {
		t.Error("want a link to the first file, and a copy of the second")
	}
	holds(t, root, files{"alone": "1", "link": "1", "shared": "2", "theirs": "2", "copy": "2"})
}

func TestSweepAndProbeLeaveNothing(t *testing.T) {
	root := files{
		"a": "kept", "a" + newSuffix: "x", "a" + oldSuffix: "x", "unnamed" + newSuffix: "kept",
		"fixes/ours/deep/b" + newSuffix: "x",
	}.write(t)
	Sweep(root, []string{"a"}, "fixes/ours")
	fixtures.Check(t, Probe(root, []string{"a"}))
	holds(t, root, files{"a": "kept", "unnamed" + newSuffix: "kept"})
}

func TestLock(t *testing.T) {
	root := files{}.write(t)
	for range 2 {
		lock, err := Lock(root)
		fixtures.Check(t, err)
		if _, err := Lock(root); !errors.Is(err, ErrLocked) {
			t.Errorf("a second lock: got %v", err)
		}
		fixtures.Check(t, lock.Close())
	}
	holds(t, root, files{})
}
