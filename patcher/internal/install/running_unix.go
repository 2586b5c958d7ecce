//go:build unix

package install

import (
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// appRunning reports whether a process that is not a copy of this program was
// started from the install or, on Linux, holds its archive open. Processes that
// the user may not inspect are not seen.
func (in *Install) appRunning() (bool, error) {
	pids, err := process.Pids()
	if err != nil {
		return false, err
	}
	for _, pid := range pids {
		p := &process.Process{Pid: pid}
		exe, err := p.Exe()
		if err != nil || int(pid) == os.Getpid() {
			continue
		}
		// Around a bare archive, Root may be any folder, with any programs in it.
		_, inside := in.relative(exe)
		if (inside && in.Platform != "" || in.heldBy(p)) && !isOurProgram(exe) {
			return true, nil
		}
	}
	return false, nil
}

// heldBy reports whether p has the archive open, as a system-wide Electron does.
func (in *Install) heldBy(p *process.Process) bool {
	if hostOS != "linux" || in.Archive == "" {
		return false
	}
	archive := in.Path(in.Archive)
	files, _ := p.OpenFiles()
	return slices.ContainsFunc(files, func(f process.OpenFilesStat) bool {
		return strings.TrimSuffix(f.Path, " (deleted)") == archive
	})
}
