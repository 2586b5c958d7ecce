// Command dsh-retry-five patches a DSH Desktop install so that every upstream
// failure is retried at most five times. Run it with no arguments for help.
package main

import (
	"os"

	"dsh-retry-five/internal/cli"
)

// version is stamped by the release build.
var version string

func main() { os.Exit(cli.Run(os.Args[1:], version)) }
