//go:build !windows

package cli

import "os"

// ownsConsole reports whether the window was opened for this program. Only the
// launcher that was double-clicked can know.
func ownsConsole() bool { return os.Getenv("DSH_RETRY_FIVE_OWN_WINDOW") != "" }
