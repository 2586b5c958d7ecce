package txn

import (
	"errors"
	"slices"
)

// ErrLocked means that another run holds the [Lock].
var ErrLocked = errors.New("another run holds the lock")

// IsDiskFull reports whether err means that there is no room to write.
func IsDiskFull(err error) bool { return isAny(err, diskFull) }

// IsReadOnly reports whether err means that nobody can write to the volume.
func IsReadOnly(err error) bool { return isAny(err, readOnly) }

func isAny(err error, kinds []error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
