package asar

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// writebackEvery is how many bytes may gather before the disk is set to work.
const writebackEvery = 8 << 20

// withWriteback prepares dst for size more bytes. If it is a file, the disk
// then works during the copy, and a later Sync has little left to wait for.
//
// The calls are only hints. Their errors are dropped, since Write and Sync
// report any that matter.
func withWriteback(dst io.Writer, size int64) io.Writer {
	file, ok := dst.(syscall.Conn)
	if !ok {
		return dst
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return dst
	}
	_ = conn.Control(func(fd uintptr) {
		if at, err := unix.Seek(int(fd), 0, io.SeekCurrent); err == nil {
			_ = unix.Fallocate(int(fd), unix.FALLOC_FL_KEEP_SIZE, at, size)
		}
	})
	return &writeback{dst: dst, conn: conn}
}

type writeback struct {
	dst   io.Writer
	conn  syscall.RawConn
	dirty int
}

func (w *writeback) Write(p []byte) (int, error) {
	n, err := w.dst.Write(p)
	if w.dirty += n; w.dirty >= writebackEvery {
		w.dirty = 0
		_ = w.conn.Control(func(fd uintptr) {
			_ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
		})
	}
	return n, err
}
