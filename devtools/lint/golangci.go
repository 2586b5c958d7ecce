package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/fixtures"
)

// A build is one way to compile the Go code, tests included.
type build struct{ goos, goarch, tags string }

// Between them, these must take in every file. Each is a target of the release.
var (
	linux   = build{"linux", "amd64", "browser,electron,faults,more,mounts,release,servers,slow,wine"}
	windows = build{"windows", "amd64", ""}
	darwin  = build{"darwin", "arm64", ""}
)

// env has the release's settings, so that the two share Go's build cache.
func (b build) env() []string {
	return []string{"GOOS=" + b.goos, "GOARCH=" + b.goarch, "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false -tags=" + b.tags}
}

func (b build) lint() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	// Findings are cached with their full paths, so each clone needs its own cache.
	findings := "GOLANGCI_LINT_CACHE=" + filepath.Join(cache, "dsh-retry-five", "findings", fixtures.Checkout())
	return conda("golangci-lint", "2.12.2", append(b.env(), findings), "run", "--allow-parallel-runners")
}

// everyFileIsLinted fails if a build tag hides a file from all three builds.
func everyFileIsLinted() error {
	const files = `{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}` +
		`{{range .TestGoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{println .}}{{end}}`
	var linted []string
	for _, b := range []build{linux, windows, darwin} {
		cmd := exec.Command("go", "list", "-f", files, "./...")
		cmd.Dir, cmd.Env = fixtures.Checkout(), append(os.Environ(), b.env()...)
		out, err := fixtures.Run(cmd)
		if err != nil {
			return err
		}
		linted = append(linted, strings.Split(filepath.FromSlash(out), "\n")...)
	}
	return filepath.WalkDir(fixtures.Checkout(), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == "node_modules":
			return fs.SkipDir
		case filepath.Ext(name) == ".go" && !slices.Contains(linted, name):
			return fmt.Errorf("no build takes in %s: add its tag to devtools/lint/golangci.go", name)
		}
		return nil
	})
}
