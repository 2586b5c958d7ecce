package install

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// usualPlaces lists the folders that the installers for goos choose by default.
func usualPlaces(goos string, getenv func(string) string) []string {
	var parents []string
	under := func(variable, sub string) {
		if dir := getenv(variable); dir != "" {
			parents = append(parents, filepath.Join(dir, sub))
		}
	}
	// Two of the three products are called DSH Desktop.
	names := []string{"DSH Desktop", "DeepSeek Harness", "dsh-desktop", "deepseek-harness"}
	switch goos {
	case "windows":
		under("LOCALAPPDATA", "Programs")
		under("ProgramFiles", "")
		under("ProgramFiles(x86)", "")
	case "darwin":
		parents = []string{"/Applications"}
		under("HOME", "Applications")
		names = []string{"DSH Desktop.app", "DeepSeek Harness.app"}
	default:
		parents = []string{"/opt", "/usr/lib"}
	}
	var places []string
	for _, parent := range parents {
		for _, name := range names {
			places = append(places, filepath.Join(parent, name))
		}
	}
	return places
}

// discover returns the current folder if it is an install, and else the only
// install among places.
func discover(places []string) (*Install, error) {
	here, err := resolveTyped(".", giveInstall)
	if err != nil {
		return nil, err
	}
	in, err := locate(here)
	if err == nil && !in.unrelated() || err != nil && !errors.Is(err, errNoInstall) {
		return in, err
	}
	var roots []string
	for _, place := range places {
		dir, err := filepath.EvalSymlinks(place)
		if absent(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		found, err := enclosingApp(dir)
		if errors.Is(err, errNoInstall) {
			continue // what an uninstaller left
		} else if err != nil {
			return nil, err
		}
		if !slices.Contains(roots, found.Root) {
			in, roots = found, append(roots, found.Root)
		}
	}
	switch len(roots) {
	case 0:
		return nil, msg.Refuse("not-found",
			msg.T("found no DSH install in the current folder or in the usual places", "在当前目录和常见的安装位置都没有找到 DSH"), giveInstall)
	case 1:
		return in, nil
	}
	return nil, msg.Refuse("several-installs",
		msg.T("found %d DSH installs:\n  %s", "找到 %d 处 DSH 安装：\n  %s", len(roots), strings.Join(roots, "\n  ")),
		msg.T("run the command again with the one you mean after it, in quotes", "请在命令后加上要处理的那一处路径（带引号），再运行一次"))
}

// unrelated reports whether in is only a node_modules with nothing of DSH in
// it, as a stray npm install leaves in a home folder.
func (in *Install) unrelated() bool {
	if in.Checkout || in.Archive != "" || in.Resources != "." {
		return false
	}
	t := in.disk()
	in.walkPlain(t)
	return t.err == nil && len(t.found) == 0
}
