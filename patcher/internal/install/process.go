package install

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// A program is a running process, as far as the user may inspect it.
type program struct {
	*process.Process
	exe string // "" if it cannot be read
}

// processes lists every process but this one. It opens no file of theirs.
func processes() (all []program) {
	pids, _ := process.Pids()
	for _, pid := range pids {
		if int(pid) != os.Getpid() {
			p := &process.Process{Pid: pid}
			exe, _ := p.Exe()
			all = append(all, program{p, strings.TrimSuffix(exe, " (deleted)")})
		}
	}
	return all
}

// foreignTo reports whether p is known to run with another HOME than u's, as
// another user's DSH or a sandboxed one does.
func (p program) foreignTo(u user) bool {
	// Not hostOS: a test that plays Windows must not find the DSH of another.
	if runtime.GOOS != "linux" {
		return false
	}
	environ, _ := p.Environ()
	return slices.ContainsFunc(environ, func(entry string) bool {
		return strings.HasPrefix(entry, "HOME=") && entry != "HOME="+u.home
	})
}

// script returns the path of the dsh command's script if p is a Node that runs it, else "".
func (p program) script() string {
	if !strings.HasPrefix(strings.ToLower(filepath.Base(p.exe)), "node") {
		return ""
	}
	args, _ := p.CmdlineSlice()
	for _, arg := range args {
		if base := filepath.Base(arg); base != "dsh" && base != "bin.js" {
			continue
		}
		if !filepath.IsAbs(arg) {
			dir, _ := p.Cwd()
			arg = under(dir, arg)
		}
		// Resolving pnpm's links would lead past the install, into the shared store.
		for _, script := range []string{filepath.Clean(arg), resolveExisting(arg)} {
			if strings.HasSuffix(filepath.ToSlash(script), "/"+commandScript) {
				return script
			}
		}
	}
	return ""
}

// Running reports whether the install is in use: as an app, or by a dsh command
// such as "dsh web". Close any [Contents] first.
func (in *Install) Running() (bool, error) {
	if in.Platform != "" || in.Archive != "" {
		return in.appRunning()
	}
	return slices.ContainsFunc(processes(), in.commandRunBy), nil
}

// commandRunBy reports whether p runs the install's dsh command.
func (in *Install) commandRunBy(p program) bool {
	script := p.script()
	if script == "" {
		return false
	}
	// Root may be any folder, with other projects in it.
	rel, inside := in.relative(resolveExisting(script))
	top, _, _ := strings.Cut(rel, "/")
	return inside && slices.Contains([]string{nodeModules, ".pnpm", "dsh", "lib"}, top)
}
