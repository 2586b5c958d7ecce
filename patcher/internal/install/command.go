package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// The dsh command is found by where the package managers put it. None of them
// is run: they are slow to start, and a double click may not have them on PATH.

const (
	commandPackage = nodeModules + "/" + harnessPackage
	commandScript  = harnessPackage + "/lib/bin.js"
)

// commandPatterns lead to the command's package from a project or a Windows npm
// prefix, from a Unix prefix, and from pnpm's home up to version 10 and after.
var commandPatterns = []string{commandPackage, "lib/" + commandPackage, "global/*/" + commandPackage, "global/*/*/" + commandPackage}

// locateCommand returns the install of the dsh command that the real path name
// stands for. Otherwise the error is [ErrSDK] or errNoInstall.
func locateCommand(name string) (*Install, error) {
	found := commandsAt(name)
	if len(found) == 0 && isSDK(name) {
		return nil, ErrSDK
	}
	return only(found)
}

// commandsAt returns the installs that a path stands for: the command's package
// or script, a shim that starts it, or a package manager's folder.
func commandsAt(name string) []*Install {
	slashed, dir := filepath.ToSlash(name), filepath.Dir(name)
	switch {
	case strings.HasSuffix(slashed, "/"+commandScript):
		return commandsIn(filepath.Dir(dir), ".")
	case strings.HasSuffix(slashed, "/"+commandPackage):
		return commandsIn(name, ".")
	case isDir(name) && filepath.Base(dir) == "global": // "pnpm root -g" from version 11
		return commandsIn(name, "*/"+commandPackage)
	case isDir(name):
		return commandsIn(name, commandPatterns...)
	case !isShim(name):
		return nil
	case filepath.Base(dir) == ".bin":
		return commandsIn(filepath.Dir(dir), harnessPackage)
	}
	if found := commandsIn(dir, commandPatterns...); len(found) > 0 || filepath.Base(dir) != "bin" {
		return found
	}
	return commandsIn(filepath.Dir(dir), commandPatterns[1:]...)
}

var shims = []string{"dsh", "dsh.cmd", "dsh.ps1", "dsh.exe"}

func isShim(name string) bool { return slices.Contains(shims, strings.ToLower(filepath.Base(name))) }

// glob returns the paths under dir that match the patterns. dir stays text.
func glob(dir string, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, match := range matches {
			names = append(names, filepath.Join(dir, match))
		}
	}
	return names
}

// commandsIn returns an install for each of the command's packages that the patterns match under dir.
func commandsIn(dir string, patterns ...string) (found []*Install) {
	for _, pkg := range glob(dir, patterns...) {
		if root, err := filepath.EvalSymlinks(commandRoot(pkg)); err == nil && isDir(pkg) {
			if in, err := locate(root); err == nil {
				found = append(found, in)
			}
		}
	}
	return found
}

// commandRoot returns the folder whose node_modules holds what the command's package needs.
func commandRoot(pkg string) string {
	slashed := filepath.ToSlash(pkg)
	if outer, _, ok := strings.Cut(slashed, "/.pnpm/"); ok {
		return filepath.FromSlash(strings.TrimSuffix(outer, "/"+nodeModules))
	}
	// npm -g nests it all in the package, apart from the user's other programs.
	if isDir(filepath.Join(pkg, nodeModules, scope+loopPackage)) {
		return pkg
	}
	return filepath.FromSlash(strings.TrimSuffix(slashed, "/"+commandPackage))
}

// backedUp returns dir, unless the same command was patched under its other
// name: its package and the folder around it are both installs, with one backup.
func backedUp(dir string) string {
	outer := strings.TrimSuffix(dir, filepath.FromSlash("/"+commandPackage))
	for _, name := range []string{dir, outer, filepath.Join(dir, commandPackage)} {
		if isDir(filepath.Join(name, fixesName)) {
			return resolveExisting(name)
		}
	}
	return dir
}

// commandsHere searches the current folder, which may be an npm prefix.
func commandsHere() []*Install {
	here, _ := os.Getwd()
	return commandsAt(here)
}

// commandFiles lists each dsh on PATH, in its order, with links resolved.
func commandFiles() (files []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			for _, shim := range glob(dir, shims...) {
				files = append(files, resolveExisting(shim))
			}
		}
	}
	return files
}

// commandOnPath returns the install that typing "dsh" starts.
func commandOnPath() []*Install {
	for _, file := range commandFiles() {
		if found := commandsAt(file); len(found) > 0 {
			return found
		}
	}
	return nil
}

// SDKOnPath reports whether typing "dsh" starts the Python SDK's.
func SDKOnPath() bool {
	files := commandFiles()
	return len(files) > 0 && len(commandsAt(files[0])) == 0 && isSDK(files[0])
}

func (u user) runningCommands() (found []*Install) {
	for _, p := range processes() {
		if script := p.script(); script != "" && !p.foreignTo(u) {
			found = append(found, commandsAt(script)...)
		}
	}
	return found
}

// storedCommands searches npm's and pnpm's global folders and the npx cache.
func (u user) storedCommands() (found []*Install) {
	local := os.Getenv("LOCALAPPDATA")
	prefixes := append(u.npmSetting("prefix"), under(os.Getenv("APPDATA"), "npm"), under(u.home, ".npm-global"),
		os.Getenv("PNPM_HOME"), under(os.Getenv("XDG_DATA_HOME"), "pnpm"), under(local, "pnpm"),
		under(u.home, ".local/share/pnpm"), under(u.home, "Library/pnpm"))
	prefixes = append(prefixes, glob(u.home, ".nvm/versions/node/*")...)
	// npm's own default is the prefix of the Node that runs it.
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, node := range glob(dir, "node") {
			prefixes = append(prefixes, filepath.Dir(dir), filepath.Dir(filepath.Dir(resolveExisting(node))))
		}
	}
	for _, prefix := range prefixes {
		found = append(found, commandsIn(prefix, commandPatterns...)...)
	}
	for _, file := range commandFiles() {
		found = append(found, commandsAt(file)...)
	}
	for _, cache := range append(u.npmSetting("cache"), under(u.home, ".npm"), under(local, "npm-cache")) {
		found = append(found, commandsIn(cache, "_npx/*/"+commandPackage)...)
	}
	return found
}

// npmSetting returns the folders that the environment and the user's .npmrc give for a key.
func (u user) npmSetting(key string) []string {
	dirs := []string{os.Getenv("npm_config_" + key), os.Getenv("NPM_CONFIG_" + strings.ToUpper(key))}
	npmrc, _ := os.ReadFile(under(u.home, ".npmrc"))
	if match := regexp.MustCompile(`(?m)^[\s\x{FEFF}]*` + key + `\s*=(.*)`).FindSubmatch(npmrc); match != nil {
		dirs = append(dirs, u.expand(strings.Trim(string(match[1]), "\"' \t\r")))
	}
	return dirs
}

// ErrSDK means that the path is the Python SDK's DSH, which only the plugin can serve.
var ErrSDK = msg.Refuse("home-needed",
	msg.T("this is the Python SDK, whose DSH is one executable that cannot be patched, and has no default home",
		"这是 Python SDK：它的 DSH 是单个可执行文件，无法打补丁，也没有默认的 DSH 数据目录"),
	msg.T("use the plugin: add --route plugin --home DIR, where DIR is the dsh_home or DSH_HOME that you give the SDK",
		"请改用插件：加上 --route plugin --home DIR，其中 DIR 是你传给 SDK 的 dsh_home 或 DSH_HOME"))

// isSDK reports whether name is the Python SDK's executable, a folder on the way
// to it from its virtual environment or that one's project, or the dsh there.
func isSDK(name string) bool {
	const pkg = "deepseek_harness_runtime"
	if strings.Contains(filepath.ToSlash(name)+"/", "/"+pkg+"/") || strings.HasPrefix(filepath.Base(name), "deepseek-harness-sdk-runtime-") {
		return true
	}
	if isShim(name) && !isDir(name) {
		name = filepath.Dir(filepath.Dir(name))
	}
	const unix, windows = "lib/python*/site-packages/" + pkg, "Lib/site-packages/" + pkg
	return len(glob(name, pkg, unix, windows, "*venv/"+unix, "*venv/"+windows)) > 0
}
