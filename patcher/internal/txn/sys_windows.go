package txn

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

var (
	diskFull = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL}
	readOnly = []error{windows.ERROR_WRITE_PROTECT}
	// Windows says "access denied" both for lack of rights and for a rename over an open file.
	maybeHeld = []error{windows.ERROR_SHARING_VIOLATION, windows.ERROR_ACCESS_DENIED}
)

// isHeld reports whether a program has the file open, or any file in the folder.
func isHeld(name string) (held bool) {
	_ = filepath.WalkDir(name, func(name string, _ fs.DirEntry, _ error) error {
		f, err := openUnshared(name, windows.GENERIC_READ, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS)
		if err == nil {
			_ = f.Close()
		}
		held = held || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		return nil
	})
	return held
}

// Lock keeps other runs out of dir until the result is closed, or fails with
// [ErrLocked]. It holds an unshared file that the system deletes when the
// process closes it or dies.
func Lock(dir string) (io.Closer, error) {
	f, err := openUnshared(filepath.Join(dir, "retry-five.lock"), windows.GENERIC_WRITE, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, ErrLocked
	}
	return f, err
}

// openUnshared fails with a sharing violation if the file is open elsewhere. It follows no link.
func openUnshared(name string, access, creation, flags uint32) (io.Closer, error) {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(wide, access, 0, nil, creation, flags|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(handle), name), nil
}

// chown has nothing to do: a new file inherits its folder's permissions.
func chown(string, fs.FileInfo) {}

func hasOneName(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) == nil && info.NumberOfLinks == 1
}
