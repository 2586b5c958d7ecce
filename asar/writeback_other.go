//go:build !linux

package asar

import "io"

// withWriteback returns dst: only Linux can start a flush without waiting for it.
func withWriteback(dst io.Writer, _ int64) io.Writer { return dst }
