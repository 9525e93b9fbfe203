# bubblewrap makes user namespaces and mounts /proc, which Docker's defaults forbid. So run it as:
#
#   docker build -t handoff .
#   docker run -d --init --name handoff -p 8080:8080 -v handoff:/var/lib/handoff \
#     --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined \
#     --cap-drop ALL --security-opt no-new-privileges handoff
#   docker logs handoff
#   docker exec handoff handoff doctor OWNER/REPO

FROM golang:1.26-trixie AS build
# The image's Go may be older than go.mod asks for. Without cgo, the binary is static.
ENV GOTOOLCHAIN=auto CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /handoff ./cmd/handoff

# Checks use this image's toolchains: Go, C, Node and Python. Add others in an image built from it.
FROM golang:1.26-trixie
RUN apt-get update \
	&& apt-get install -y --no-install-recommends bubblewrap ca-certificates git nodejs npm python3 python3-pip python3-venv \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 10001 --user-group --home-dir /var/lib/handoff --shell /usr/sbin/nologin handoff \
	&& install -d -o handoff -g handoff -m 700 /var/lib/handoff
COPY --from=build /handoff /usr/local/bin/handoff
ENV HANDOFF_DATA_DIR=/var/lib/handoff GOTOOLCHAIN=auto GOPATH= \
	PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
USER 10001:10001
WORKDIR /var/lib/handoff
# A volume, since the sandbox's overlays cannot be written on the container's own.
VOLUME /var/lib/handoff
EXPOSE 8080
ENTRYPOINT ["handoff"]
CMD ["serve"]
