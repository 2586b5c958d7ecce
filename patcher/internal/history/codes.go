package history

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// A failure is why an attempt or a turn failed. Its message may hold anything,
// and must never leave this package.
type failure struct {
	Code    string `json:"code"`
	Status  int    `json:"status"`
	Message string `json:"message"`
}

// statusInMessage matches how pi-ai's messages start: "404: …" or "OpenAI API error (404): …".
var statusInMessage = regexp.MustCompile(`^(?:[\w ]+ \()?([45]\d\d)(?:[ :)]|$)`)

// httpStatus is 0 if the failure names none.
func (f failure) httpStatus() int {
	if match := statusInMessage.FindStringSubmatch(f.Message); f.Status == 0 && match != nil {
		f.Status, _ = strconv.Atoi(match[1]) // It is three digits.
	}
	return f.Status
}

const codeDoubt = "DOUBTFUL_REPLY"

// doubt reports whether we asked again for a reply that DSH would have taken.
func (f failure) doubt() bool {
	switch strings.TrimPrefix(f.Message, "The model sent ") {
	// Rules that had no code for a doubt logged these.
	case "reasoning and no answer", "no tool call, though it announced one", "a tool call that was cut short", "two tool calls with one id":
		return f.Code == "EMPTY_RESPONSE" || f.Code == "MALFORMED_RESPONSE" || f.Code == codeDoubt
	}
	return f.Code == codeDoubt
}

// retriedByDSH reports whether the code is on DSH's default list.
func (f failure) retriedByDSH() bool {
	switch f.Code {
	case "EMPTY_RESPONSE", "INVALID_TOOL_ARGUMENTS", "RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT":
		return true
	}
	return false
}

// wouldBeRetried reports whether the failure is plainly upstream, so that a turn
// which it ends with no retry of ours speaks against retries being on.
func (f failure) wouldBeRetried() bool {
	switch f.Code {
	case "CONTEXT_WINDOW_EXCEEDED", "ACCOUNT_TOKEN_INVALID": // DSH deals with these itself.
		return false
	case "AUTH", "FORBIDDEN", "QUOTA", "ACCOUNT_QUOTA", "INVALID_REQUEST", "PI_AI_ERROR", "CONTENT_REFUSED",
		"INVALID_RESPONSE", "MALFORMED_RESPONSE", "STREAM_CLOSED", "UPSTREAM_ERROR":
		return true
	}
	return f.Status != 0 || f.retriedByDSH() || strings.HasPrefix(f.Code, "HTTP_")
}

// policy returns the parts of a retry's policyKey, or nil if it is no list.
func policy(key string) (parts []any) {
	if json.Unmarshal([]byte(key), &parts) != nil {
		return nil
	}
	return parts
}

// ours reports whether a policyKey is ours: ["normal",5,[],…]. The empty list of
// codes marks it, since DSH refuses one in a user's settings.
func ours(key string) bool {
	parts := policy(key)
	if len(parts) < 3 {
		return false
	}
	codes, isList := parts[2].([]any)
	return isList && len(codes) == 0
}

// hidden stands for a name or a code that is not shown.
const hidden = "…"

const uuid = `[[:xdigit:]]{8}([-_][[:xdigit:]]{4}){3}`

var (
	// People name a provider after its host, or paste its key in the wrong field.
	addressOrKey = regexp.MustCompile(`[/\\@]|[\w\]]:\d|::|\d+\.\d+\.\d+|[\pL\d]\.\pL{2}|^sk-|[A-Za-z0-9]{24}|` + uuid)
	plainCode    = regexp.MustCompile(`^\w{1,40}$`)
)

// SafeName returns a provider's name, cut to fit a line, or "…" if it looks
// like an address, a path or a key.
func SafeName(name string) string {
	if addressOrKey.MatchString(name) {
		return hidden
	}
	if letters := []rune(name); len(letters) > 24 {
		return string(letters[:23]) + hidden
	}
	return name
}

// safeCode returns a failure's code, which a plugin or a server may have made up.
func safeCode(code string) string {
	if !plainCode.MatchString(code) || addressOrKey.MatchString(code) {
		return hidden
	}
	return code
}
