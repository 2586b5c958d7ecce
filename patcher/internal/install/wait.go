package install

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// "Restart and install" is a quit too, and an installer gives up within a second
// if anything holds the app's folder. So the wait looks at processes, not at
// files, until nothing has stirred for quietLooks looks in a row.
const quietLooks = 8

var lookEvery = 250 * time.Millisecond

// AwaitQuit returns once the app has been quit, and any update that the quit
// started is over. That may have replaced the install: [Find] it afresh.
//
// Meanwhile it holds nothing in the install. If the process's working directory
// lies there, it is moved out, and put back before AwaitQuit returns.
func (in *Install) AwaitQuit(ctx context.Context) error {
	if here, err := os.Getwd(); err == nil {
		if _, inside := in.relative(resolveExisting(here)); inside && os.Chdir(filepath.Dir(in.Root)) == nil {
			defer func() { _ = os.Chdir(here) }() // an update may have taken the folder away
		}
	}
	downloads := in.downloadFolder()
	for quiet := 0; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lookEvery):
		}
		quiet++
		if slices.ContainsFunc(processes(), func(p program) bool { return in.stirredBy(p, downloads) }) {
			quiet = 0
		}
		if quiet == quietLooks {
			if running, err := in.Running(); !running {
				if absent(err) {
					return nil // Find will say what is there now
				}
				return err
			}
			quiet = 0
		}
	}
}

var updaterName = regexp.MustCompile(`(?m)^updaterCacheDirName: *['"]?([^'"\r\n]+)`)

// downloadFolder returns a part of the path where electron-updater keeps this
// app's installers, or those of any app if this one does not say.
func (in *Install) downloadFolder() string {
	settings, _ := os.ReadFile(filepath.Join(in.Path(in.Resources), "app-update.yml"))
	if match := updaterName.FindSubmatch(settings); match != nil {
		return "/" + string(match[1]) + "/pending/"
	}
	return "-updater/pending/"
}

// stirredBy reports whether p is the app or is installing an update of it.
func (in *Install) stirredBy(p program, downloads string) bool {
	args, _ := p.CmdlineSlice()
	// On macOS the installer lies in the bundle that it moves away, so only
	// its first argument still says where it came from.
	for _, exe := range append([]string{p.exe}, args[:min(1, len(args))]...) {
		if _, inside := in.relative(exe); inside && in.Platform != "" && !isOurProgram(exe) {
			return true
		}
	}
	return slices.ContainsFunc(append(args, p.exe), func(arg string) bool {
		return strings.Contains(filepath.ToSlash(arg), downloads)
	})
}
