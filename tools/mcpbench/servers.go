package main

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// anyAddress stands in a command line for a free loopback address.
const anyAddress = "ADDRESS"

// serve starts a server, and returns its URL once it is listening.
func (b *bench) serve(argv ...string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := listener.Addr().String()
	listener.Close()
	argv[slices.Index(argv, anyAddress)] = address
	cmd := exec.Command(argv[0], argv[1:]...)
	if err := cmd.Start(); err != nil {
		return "", err
	}
	b.servers = append(b.servers, cmd)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return "http://" + address, conn.Close()
		}
	}
	return "", fmt.Errorf("%s did not start listening", strings.Join(argv, " "))
}

func (b *bench) stopServers() {
	for _, cmd := range b.servers {
		_ = cmd.Process.Kill() // fails only if it has ended
		_ = cmd.Wait()
	}
}
