//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// watchMemory samples the memory of a process and its descendants. The function
// that it returns stops that, and gives the largest sum in bytes.
func watchMemory(pid int) (stop func() (int64, error)) {
	done, peak := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for ticks := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-ticks:
				most = max(most, resident(strconv.Itoa(pid)))
			case <-done:
				peak <- most
				return
			}
		}
	}()
	return func() (int64, error) {
		close(done)
		// Some kernels are built without it, and Node would go uncounted.
		_, err := os.Stat("/proc/thread-self/children")
		return <-peak, err
	}
}

// resident adds up the resident sizes of a process and its descendants. A page
// that they share counts once for each, and one that has just ended counts as 0.
func resident(pid string) int64 {
	var size, pages int64
	statm, _ := os.ReadFile("/proc/" + pid + "/statm")
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	sum := pages * int64(os.Getpagesize())
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			sum += resident(child)
		}
	}
	return sum
}
