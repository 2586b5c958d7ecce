package rules

import (
	"bytes"
	"embed"
	"fmt"
	"regexp"
	"slices"

	"dsh-retry-five/jscheck"
)

//go:embed js/*.ts
var helperFiles embed.FS

// helpers names files of js/ that are joined into one module.
type helpers []string

// shared is what the patched loop and the plugin both mount.
var shared = helpers{
	"failure.ts", "private.ts", "origin.ts", "step.ts", "waits.ts", "decision.ts", "layers.ts",
	"wire.ts", "attempt.ts", "arguments.ts", "refusal.ts", "reply.ts", "outcome.ts", "guard.ts",
	"summary.ts", "hang.ts", "emoji.ts", "words.ts", "patience.ts",
}

// Plugin returns the ES module that gives an unpatched DSH the behaviour of the
// patch, for a row in DSH's home. Its bytes change only when its code does.
func Plugin() ([]byte, error) {
	return plugin("retry-five", "Written by dsh-retry-five. Remove it with: dsh-retry-five restore --route plugin")
}

// Bundle returns the same module for the package that DSH installs itself. It
// has another name, by which it knows to stand aside for the home's.
func Bundle() ([]byte, error) {
	return plugin("dsh-retry-five", "Generated from the TypeScript in patcher/internal/rules/js. Do not edit.")
}

func plugin(name, comment string) ([]byte, error) {
	code, err := slices.Concat(shared, helpers{"copies.ts", "command.ts", "mount-plugin.ts"}).code()
	code = bytes.Replace(code, []byte(`name = "retry-five"`), fmt.Appendf(nil, "name = %q", name), 1)
	return fmt.Appendf(nil, "// %s\n%s", comment, code), err
}

// source returns the helpers as TypeScript.
func (h helpers) source() []byte {
	var parts [][]byte
	for _, name := range h {
		text, err := helperFiles.ReadFile("js/" + name)
		if err != nil {
			panic(err)
		}
		parts = append(parts, text)
	}
	return bytes.Join(parts, []byte("\n"))
}

// code returns the helpers as JavaScript, without comments.
func (h helpers) code() ([]byte, error) { return stripped(h.source()) }

func stripped(source []byte) ([]byte, error) {
	code, err := jscheck.StripTypes(source) // which keeps some comments
	return WithoutComments(code), err
}

var commentLines = regexp.MustCompile(`(?m)^[ \t]*(//.*|/\*(?s:.*?)\*/)\n`)

// WithoutComments returns a script of ours less the comments that have lines of
// their own, so that rewording them makes no install outdated.
func WithoutComments(script []byte) []byte { return commentLines.ReplaceAll(script, nil) }
