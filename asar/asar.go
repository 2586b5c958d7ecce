// Package asar reads Electron's app archives and rewrites them with some files
// replaced.
//
// An archive is a 16-byte prefix, a JSON header that describes a tree of files,
// folders and links, and the files' bytes, back to back. A file marked as
// unpacked has a record in the header, but lies in a folder beside the archive.
//
// A [Reader] presents an archive as an [io/fs.FS]. [Reader.Replace] plans a copy
// that keeps the old data whole, appends the new contents, and changes only the
// size, offset and hashes in the header. Whatever else the header holds survives
// byte for byte.
//
// # Odd headers
//
// The header is read as Electron reads it. Names are matched exactly, a link's
// target starts at the root, and of repeated keys the last one counts.
//
// Electron examines an entry only on use, and some apps ship junk entries to
// defeat extraction. These are carried over too. A file with an impossible size
// or offset is listed, and fails only when used. An entry whose name is not one
// path element, such as ".." or "a/b", is neither listed nor found.
package asar

import "errors"

// The errors that describe a bad archive wrap one of these.
var (
	ErrFormat    = errors.New("asar: not a valid archive")
	ErrTruncated = errors.New("asar: archive is truncated")
	ErrLimit     = errors.New("asar: limit exceeded")
	ErrIntegrity = errors.New("asar: integrity check failed")
)

// Going past one of these limits gives [ErrLimit].
const (
	// MaxHeaderSize is the length of the header in bytes. A file takes about 260.
	MaxHeaderSize = 64 << 20
	// MaxEntries is the number of files, folders and links in an archive.
	MaxEntries = 500_000
	// MaxDepth is the nesting of folders. Electron itself gives up before 100.
	MaxDepth = 128
	// MaxLinks is the number of links followed to resolve one name, as in Electron.
	MaxLinks = 40
	// MaxNameSize is the length in bytes of a name or key as the header spells it.
	MaxNameSize = 32 << 10
	// MaxKeys is the number of keys in all entries together. A file has up to four.
	MaxKeys = 8 * MaxEntries
)
