package support

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands for what is left out.
const Hidden = "…"

func keepIf(ok bool, text string) string {
	if ok {
		return text
	}
	return Hidden
}

var (
	// A name is as short as a minifier's, or is words in camelCase or UPPER_CASE.
	// A key has digits or capitals all over it, and is neither.
	name = regexp.MustCompile(`^(\d|[A-Za-z_$][\w$]{0,3}|[_$]{0,2}[A-Za-z][a-z]{0,15}([A-Z]{1,5}[a-z]{1,15})*[A-Z]{0,4}([_$]?\d{1,2})?|[A-Z]{1,13}(_[A-Z]{1,13})*)$`)
	// event is the shape of the names of DSH's events.
	event = regexp.MustCompile(`^[a-z]{2,12}(/[a-z]{2,12}(-[a-z]{2,12}){0,3}){1,2}$`)

	vocabulary = strings.Fields(`aborted agent assistant attempt chunk error failed failure finish llm model normal provider
		request retry session step stream turn boolean function number object string undefined`)
)

// Token returns a name, number, string or regular expression of a module as it
// may be sent. Of strings, that leaves the names of events and a few words.
func Token(token string) string {
	switch token[0] {
	case '"':
		text := strings.Trim(token, `"`)
		words := strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == '-' })
		known := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(vocabulary, word) })
		return `"` + keepIf(text == "" || slices.Contains(vocabulary, text) || known && event.MatchString(text), text) + `"`
	case '\'', '`', '}':
		return `"` + Hidden + `"`
	case '/':
		return "/" + Hidden + "/"
	}
	return keepIf(len(token) <= 40 && name.MatchString(token), token)
}

var release = regexp.MustCompile(`^(\d{1,4}\.\d{1,4}\.\d{1,4})(?:(-(?:alpha|beta|rc)(?:\.?\d{1,4})?)?([-+].*)?)$`)

// Version returns as much of a version as has the usual form.
func Version(version string) string {
	parts := release.FindStringSubmatch(version)
	switch {
	case version == "":
		return "unknown"
	case parts == nil:
		return Hidden
	}
	return parts[1] + parts[2] + keepIf(parts[3] == "", "")
}

// layoutNames are the names that Electron, npm, DSH and this program give to things in an install.
var layoutNames = strings.Fields(`. resources contents app app.asar app.asar.unpacked node_modules .pnpm dsh @deepseek-ai
	dsh-llm-pi-ai dsh-agent-loop dsh-llm-retry lib index.js packages core llm llm-pi-ai agent-loop llm-retry src
	adapter.ts agent.ts index.ts host-module-fallback.mjs`)

// Path returns a slash-separated path in an install, without the names that a person may have chosen.
func Path(path string) string {
	names := strings.Split(path, "/")
	for i, name := range names {
		names[i] = keepIf(slices.Contains(layoutNames, strings.ToLower(name)), name)
	}
	return strings.Join(names, "/")
}

// Profile returns the name of a profile, if it is one of those that DSH makes.
func Profile(name string) string {
	return keepIf(slices.Contains([]string{"web", "desktop", "headless", "sdk", "sdk-minimal", "acp"}, name), name)
}

var harnessPackage = regexp.MustCompile(`^(dsh|cordis|pi)(-[a-z]{2,12}){0,5}$`)

// Package returns the name, without its scope, of a package of the harness or of a known plugin.
func Package(name string) string {
	name = name[strings.LastIndexByte(name, '/')+1:]
	return keepIf(harnessPackage.MatchString(name), name)
}
