package plugin

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// FailuresFile lies in a home only while a failed test is on record. It is not
// in the plugin's folder, since it serves the package too.
const FailuresFile = "retry-five-failed.json"

// A failure says that some code failed its last test on a version of the
// harness. Other code, or an update of DSH, leaves it with no effect.
type failure struct {
	Harness string `json:"harness"`
	Code    string `json:"sha256"`
}

func failureOf(module []byte, harness string) failure {
	return failure{harness, fmt.Sprintf("%x", sha256.Sum256(normalized(module)))}
}

// readFailures takes a file that is damaged for one that holds none.
func readFailures(home string) (all []failure) {
	data, _ := readFile(home, FailuresFile, maxSize)
	decode(data, &all)
	return all
}

// Failed reports whether the module, which is the plugin's or a package's,
// failed its last test on that version of the harness.
func (h *Contents) Failed(module []byte, harness string) bool {
	return slices.Contains(h.failures, failureOf(module, harness))
}

// Record returns the edit that stores the result of such a test, if that is news.
func (h *Contents) Record(module []byte, harness string, passed bool) []Edit {
	if harness == "" || passed != h.Failed(module, harness) {
		return nil
	}
	this := failureOf(module, harness)
	next := slices.DeleteFunc(slices.Clone(h.failures), func(f failure) bool { return f == this })
	if !passed {
		next = append(next, this)
	}
	if len(next) == 0 {
		return []Edit{{Name: FailuresFile}}
	}
	return []Edit{{Name: FailuresFile, New: indented(next)}}
}
