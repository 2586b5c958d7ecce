package install

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// appRunning reports whether the app's archive is held open or its executable is in use.
func (in *Install) appRunning() (bool, error) {
	if held, err := in.held(); !held {
		return false, err
	}
	// A virus scanner or the indexer lets go again.
	time.Sleep(300 * time.Millisecond)
	return in.held()
}

func (in *Install) held() (bool, error) {
	// Electron lets others read and write its archive, so only sharing nothing
	// shows that it is there. An executable in use shows when opened to write.
	probes := map[string]uint32{}
	if in.Archive != "" {
		probes[in.Path(in.Archive)] = windows.GENERIC_READ
	}
	for _, exe := range in.executables(in.Platform) {
		probes[in.Path(exe)] = windows.GENERIC_WRITE
	}
	if node := in.BundledNode(); node != "" {
		probes[node] = windows.GENERIC_WRITE
	}
	for name, access := range probes {
		wide, err := windows.UTF16PtrFromString(name)
		if err != nil {
			return false, err
		}
		handle, err := windows.CreateFile(wide, access, 0, nil, windows.OPEN_EXISTING, 0, 0)
		switch {
		case err == nil:
			_ = windows.CloseHandle(handle)
		case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
			return true, nil
		case access == windows.GENERIC_READ: // not being allowed to write says nothing
			return false, &os.PathError{Op: "open", Path: name, Err: err}
		}
	}
	return false, nil
}
