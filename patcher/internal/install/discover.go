package install

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// usualFolders lists the folders that the installers for goos choose by default.
func usualFolders(goos string, getenv func(string) string) []string {
	var parents []string
	add := func(variable, sub string) {
		if dir := getenv(variable); dir != "" {
			parents = append(parents, filepath.Join(dir, sub))
		}
	}
	// Two products are called DSH Desktop.
	names := []string{"DSH Desktop", "DeepSeek Harness", nextName, betaName, "dsh-desktop", "deepseek-harness", "dsh-desktop-next"}
	switch goos {
	case "windows":
		add("LOCALAPPDATA", "Programs")
		add("ProgramFiles", "")
		add("ProgramFiles(x86)", "")
	case "darwin":
		parents = []string{"/Applications"}
		add("HOME", "Applications")
		names = []string{"DSH Desktop.app", "DeepSeek Harness.app", nextName + ".app", betaName + ".app"}
	default:
		parents = []string{"/opt", "/usr/lib"}
	}
	var folders []string
	for _, parent := range parents {
		for _, name := range names {
			folders = append(folders, filepath.Join(parent, name))
		}
	}
	return folders
}

// A search returns the installs in one kind of place. It passes over what it cannot read.
type search func() []*Install

// searches lists where to look if the usual places are empty, likeliest first.
func (u user) searches() []search {
	return []search{u.otherApps, commandOnPath, u.runningCommands, u.storedCommands}
}

// All returns every install that can be found, likeliest first.
func All() []*Install {
	u := currentUser()
	var all []*Install
	if in, _ := inCurrentFolder(); in != nil {
		all = append(all, in)
	}
	for _, folder := range usualFolders(hostOS, u.getenv) {
		if in, _ := appAt(folder); in != nil {
			all = append(all, in)
		}
	}
	for _, look := range append([]search{commandsHere}, u.searches()...) {
		all = append(all, look()...)
	}
	return distinct(all)
}

// discover returns the current folder if it is an install, else the only app
// among folders, else the only install of the first search that finds any.
func discover(folders []string, searches ...search) (*Install, error) {
	if in, err := inCurrentFolder(); in != nil || err != nil {
		return in, err
	}
	var found []*Install
	for _, folder := range folders {
		in, err := appAt(folder)
		if err != nil {
			return nil, err
		} else if in != nil {
			found = append(found, in)
		}
	}
	for _, look := range append([]search{commandsHere}, searches...) {
		if len(found) == 0 {
			found = look()
		}
	}
	switch {
	case len(found) > 0:
		return only(found)
	case slices.ContainsFunc(append(commandFiles(), "."), isSDK):
		return nil, ErrSDK
	}
	return nil, ErrNoneFound
}

// ErrNoneFound means that no install was named, and none could be found.
var ErrNoneFound = msg.Refuse("not-found",
	msg.T("found no DSH install in the current folder or in the usual places", "在当前目录和常见的安装位置都没有找到 DSH"), giveInstall)

func only(found []*Install) (*Install, error) {
	var roots []string
	for _, in := range distinct(found) {
		roots = append(roots, in.Root)
	}
	switch len(roots) {
	case 0:
		return nil, errNoInstall
	case 1:
		return found[0], nil
	}
	return nil, &msg.Refusal{
		Code:  "several-installs",
		Cause: msg.T("found %d DSH installs:\n  %s", "找到 %d 处 DSH 安装：\n  %s", len(roots), strings.Join(roots, "\n  ")),
		Hint:  msg.T("run the command again with the one you mean after it, in quotes", "请在命令后加上要处理的那一处路径（带引号），再运行一次"),
		Err:   Several(distinct(found)),
	}
}

// Several is the Err of the refusal to choose among installs. It lists them, likeliest first.
type Several []*Install

func (Several) Error() string { return "several installs" }

func distinct(all []*Install) (kept []*Install) {
	for _, in := range all {
		if !slices.ContainsFunc(kept, func(have *Install) bool { return have.Root == in.Root }) {
			kept = append(kept, in)
		}
	}
	return kept
}

// inCurrentFolder returns the install that the current folder is, or nil.
func inCurrentFolder() (*Install, error) {
	here, err := resolveTyped(".", giveInstall)
	if err != nil {
		return nil, err
	}
	in, err := locate(here)
	if errors.Is(err, errNoInstall) || err == nil && in.unrelated() {
		return nil, nil
	}
	return in, err
}

// appAt returns the app that folder is the top of or a part of, or nil.
func appAt(folder string) (*Install, error) {
	dir, err := filepath.EvalSymlinks(folder)
	if absent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	in, err := enclosingApp(dir)
	if errors.Is(err, errNoInstall) {
		return nil, nil // what an uninstaller left
	}
	return in, err
}

// otherApps returns the apps that the registry knows or that are running.
// Their names say nothing, so each must hold the harness.
func (u user) otherApps() []*Install {
	folders := registeredFolders()
	for _, p := range processes() {
		if filepath.IsAbs(p.exe) && !p.foreignTo(u) {
			folders = append(folders, filepath.Dir(p.exe))
		}
	}
	slices.Sort(folders)
	var apps []*Install
	for _, folder := range slices.Compact(folders) {
		if in, _ := appAt(folder); in != nil {
			apps = append(apps, in)
		}
	}
	return slices.DeleteFunc(distinct(apps), func(in *Install) bool { return !in.identify(nil).harness })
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
