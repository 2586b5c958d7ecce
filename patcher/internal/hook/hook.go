// Package hook patches an app whose archive cannot be replaced. One block in
// the app's host-module-fallback.mjs loads a script from the backup folder,
// and that script swaps in patched copies of the modules as Node loads them.
package hook

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"dsh-retry-five/patcher/internal/rules"
)

const (
	scriptName = "hook.cjs"
	indexName  = "hook.json"
)

//go:embed hook.cjs
var script []byte

// block holds nothing of the install's, and survives any failure of the script.
const block = `// dsh-retry-five begin: hook. Undo with: dsh-retry-five restore
try {
  process.getBuiltinModule('node:module').createRequire(import.meta.url)('./local-fixes/upstream-retry-five/hook.cjs')
} catch {
  console.warn('dsh-retry-five: its files are missing or damaged, so the app runs unpatched. Run "dsh-retry-five status".')
}
// dsh-retry-five end
`

var (
	anyBlock = regexp.MustCompile(`(?s)// dsh-retry-five begin: hook.*?// dsh-retry-five end(?:\r?\n)?`)
	preamble = regexp.MustCompile(`^\x{FEFF}?(?:#![^\n]*\n)?`)
)

// Suits reports whether the hook is harmless in an app that ships this Node,
// or none if node is "". In 24.9, any load hook takes require.cache and more
// from each CommonJS module that is imported. 24.16 is known not to.
func Suits(node string) bool {
	if node == "" {
		return true
	}
	out, _ := exec.Command(node, "--version").Output() // No version counts as too old.
	version := semver.MajorMinor(strings.TrimSpace(string(out)))
	return semver.Compare(version, "v24.16") >= 0 && semver.Major(version) != "v25"
}

// HasBlock reports whether the host file holds our block.
func HasBlock(host []byte) bool { return anyBlock.Match(host) }

// RemoveBlock returns the host file without our block, and with all else.
func RemoveBlock(host []byte) []byte { return anyBlock.ReplaceAll(host, nil) }

// AddBlock returns the host file with one block, at the top, where nothing in
// the file can have loaded the packages yet.
func AddBlock(host []byte) []byte {
	host = RemoveBlock(host)
	text := block
	if bytes.Contains(host, []byte("\r\n")) {
		text = strings.ReplaceAll(block, "\n", "\r\n")
	}
	at := len(preamble.Find(host))
	return slices.Concat(host[:at], []byte(text), host[at:])
}

// A Module is one file that the hook swaps.
type Module struct {
	Path              string // slash-separated, as Node will load it
	Original, Patched []byte
}

// index is the content of hook.json. Sums are SHA-256, which Node has.
type index struct {
	Script  string `json:"script"`
	Modules []swap `json:"modules"`
}

type swap struct {
	Suffix   string `json:"suffix"`
	Original string `json:"original"`
	Copy     string `json:"copy"`
	Patched  string `json:"patched"`
}

// Files returns what the block needs in the backup folder, by name.
func Files(modules []Module) (map[string][]byte, error) {
	files := map[string][]byte{scriptName: script}
	list := index{Script: sum(script)}
	for i, suffix := range suffixes(modules) {
		name := fmt.Sprintf("patched/%d.js", i+1)
		files[name] = modules[i].Patched
		list.Modules = append(list.Modules, swap{suffix, sum(modules[i].Original), name, sum(modules[i].Patched)})
	}
	var err error
	files[indexName], err = json.MarshalIndent(list, "", "  ")
	return files, err
}

// Served returns what the files in the backup folder make Node load in place
// of each module's Original, or nil if they leave the app unpatched. current
// is false if the script's code is another release's.
func Served(folder fs.FS, modules []Module) (copies [][]byte, current bool) {
	read := func(name, want string) []byte {
		if data, err := fs.ReadFile(folder, name); err == nil && sum(data) == want {
			return data
		}
		return nil
	}
	var list index
	data, err := fs.ReadFile(folder, indexName)
	if err != nil || json.Unmarshal(data, &list) != nil || read(scriptName, list.Script) == nil || len(list.Modules) != len(modules) {
		return nil, false
	}
	for i, suffix := range suffixes(modules) {
		swap := list.Modules[i]
		patched := read(swap.Copy, swap.Patched)
		if patched == nil || swap.Suffix != suffix || swap.Original != sum(modules[i].Original) {
			return nil, false
		}
		copies = append(copies, patched)
	}
	return copies, bytes.Equal(rules.WithoutComments(read(scriptName, list.Script)), rules.WithoutComments(script))
}

// suffixes returns the end of each module's URL: its path without the folders
// that all share above node_modules. Those depend on the runtime, which may
// read app.asar or app.asar.unpacked.
func suffixes(modules []Module) []string {
	shared := strings.Split(modules[0].Path, "/")
	for _, module := range modules {
		parts := strings.Split(module.Path, "/")
		n := 0
		for n < min(len(shared), len(parts)-1) && parts[n] == shared[n] && parts[n] != "node_modules" {
			n++
		}
		shared = shared[:n]
	}
	var ends []string
	for _, module := range modules {
		end := url.URL{Path: "/" + strings.Join(strings.Split(module.Path, "/")[len(shared):], "/")}
		ends = append(ends, end.EscapedPath())
	}
	return ends
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
