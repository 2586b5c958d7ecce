package install

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"dsh-retry-five/patcher/msg"
)

// resolveTyped returns the real path, spelled as on disk, of what a person typed.
// hint is for a path that does not exist.
func resolveTyped(typed string, hint msg.Text) (string, error) {
	// cmd.exe reads the end of "C:\DSH\" as an escaped quote, and passes it on.
	// Most shells pass on the quotes of a Chinese keyboard too.
	unquoted := strings.Trim(typed, `"' “”‘’「」『』＂`)
	// No shell expands the ~ of a path that is in quotes for its spaces.
	names := []string{typed, strings.Trim(typed, `" `), unquoted, currentUser().expand(unquoted)}
	for _, name := range names {
		if name == "" {
			continue
		}
		abs, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		top := Install{Root: filepath.VolumeName(abs) + string(filepath.Separator)}
		rel, err := top.lookup(".", filepath.ToSlash(strings.TrimPrefix(abs+string(filepath.Separator), top.Root)))
		if err != nil {
			return "", err
		}
		if rel != "" {
			return filepath.EvalSymlinks(top.Path(rel))
		}
	}
	// The same quote swallows the rest of the line, which may hold --dry-run.
	if strings.Contains(typed, `" `) {
		return "", msg.Refuse("not-found",
			msg.T("the path runs on into the options after it: %s", "路径与其后的选项连在了一起：%s", typed),
			msg.T("leave out the backslash before the closing quote", "请去掉结尾引号前的反斜杠"))
	}
	return "", msg.Refuse("not-found", msg.T("%s does not exist", "%s 不存在", typed), hint)
}

// lookup returns the path of name in dir as it is spelled on disk, or "" if it
// is not there. Letter case matters only where it tells two files apart.
func (in *Install) lookup(dir, name string) (string, error) {
	for part := range strings.SplitSeq(path.Clean(name), "/") {
		// A folder that cannot be listed may still be passed through.
		entries, _ := os.ReadDir(in.Path(dir))
		var matches []string
		for _, entry := range entries {
			if entry.Name() == part {
				matches = nil
				break
			}
			if strings.EqualFold(entry.Name(), part) {
				matches = append(matches, entry.Name())
			}
		}
		if len(matches) > 1 {
			return "", msg.Refuse("ambiguous-name",
				msg.T("%s could mean %s, which differ only in letter case", "%s 可能指 %s，它们只有大小写不同", part,
					msg.Text{EN: strings.Join(matches, " or "), ZH: strings.Join(matches, " 或 ")}),
				msg.T("spell the path exactly, or move away the one that DSH does not use", "请按准确的大小写输入路径，或移走 DSH 不用的那一个"))
		}
		if len(matches) == 1 {
			part = matches[0]
		}
		dir = path.Join(dir, part)
		if _, err := os.Stat(in.Path(dir)); errors.Is(err, fs.ErrPermission) {
			return "", err
		} else if err != nil {
			return "", nil
		}
	}
	return dir, nil
}

// real returns rel with its links resolved, and refuses if that leaves Root.
func (in *Install) real(rel string) (string, error) {
	abs, err := filepath.EvalSymlinks(in.Path(rel))
	if err != nil {
		return "", err
	}
	resolved, ok := in.relative(abs)
	if !ok {
		return "", msg.Refuse("outside-install",
			msg.T("%s leads through a link to a place outside the install, which others may share", "%s 经链接指向安装目录之外，那里的文件可能与其他项目共用", rel),
			msg.T("replace the link with a real copy, or give the folder that really holds the files", "请把链接换成真实的副本，或给出文件实际所在的目录"))
	}
	return resolved, nil
}

// relative returns the real path abs relative to Root, if it lies there.
func (in *Install) relative(abs string) (string, bool) {
	rel, err := filepath.Rel(in.Root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// absent reports whether err says that there is nothing at a path.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}
