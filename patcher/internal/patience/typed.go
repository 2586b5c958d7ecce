package patience

import (
	"regexp"
	"strconv"

	"golang.org/x/text/unicode/norm"
)

var inMinutes = regexp.MustCompile(`(?i)^\s*(\d+)\s*(m|min|分钟?)?\s*$`)

// ParseMinutes reads a patience from 0 to [Max] as a person types it. It and the
// chat's /retries are both tested on testdata/minutes.json.
func ParseMinutes(typed string) (minutes int, ok bool) {
	match := inMinutes.FindStringSubmatch(norm.NFKC.String(typed))
	if match == nil {
		return 0, false
	}
	minutes, err := strconv.Atoi(match[1])
	return minutes, err == nil && minutes <= Max
}
