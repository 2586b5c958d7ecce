package cli

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// ownsConsole reports whether the console was opened for this process alone,
// as by a double click, and so will vanish with it.
func ownsConsole() bool {
	var ids [2]uint32
	list := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetConsoleProcessList")
	count, _, _ := list.Call(uintptr(unsafe.Pointer(&ids[0])), uintptr(len(ids)))
	return count == 1
}
