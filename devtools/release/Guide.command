#!/bin/sh
# Double-click this file to start the guide. 双击此文件即可启动向导。
DSH_RETRY_FIVE_OWN_WINDOW=1 exec "$(dirname "$0")/dsh-retry-five" "$@"
