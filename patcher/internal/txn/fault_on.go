//go:build faults

package txn

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// fault is called before each file operation, and follows RETRY_FIVE_FAULT:
//
//	trace            print "fault OP PATH" to standard error
//	eio OP PATH      fail the operation with an I/O error
//	enospc OP PATH   fail it with a full disk
//	erofs OP PATH    fail it with a read-only volume
//	kill OP PATH     kill the process
//
// PATH is matched as a suffix, and may be empty.
func fault(op, name string) error {
	action, rest, _ := strings.Cut(os.Getenv("RETRY_FIVE_FAULT"), " ")
	wantOp, suffix, _ := strings.Cut(rest, " ")
	switch {
	case action == "trace":
		fmt.Fprintln(os.Stderr, "fault", op, name)
	case op != wantOp || !strings.HasSuffix(name, suffix):
	case action == "eio":
		return &fs.PathError{Op: op, Path: name, Err: syscall.EIO}
	case action == "enospc":
		return &fs.PathError{Op: op, Path: name, Err: diskFull[0]}
	case action == "erofs":
		return &fs.PathError{Op: op, Path: name, Err: readOnly[0]}
	case action == "kill":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
	return nil
}
