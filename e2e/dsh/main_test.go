//go:build linux

// Package dsh_test starts the real dsh command as its users do, against a
// loopback model, and counts the requests. It runs only on Linux, which is what
// the pinned wheels are built for.
package dsh_test

import (
	"flag"
	"testing"

	"dsh-retry-five/fixtures/dshtest"
)

func TestMain(m *testing.M) {
	// The tests spend much of their time in DSH's waits.
	_ = flag.Set("test.parallel", "4")
	dshtest.Main(m)
}
