# 4v3 with ε-Advice: the real server and both sides on a private network. See docs/backends.md.
x-player: &player
  image: ${KEEPAWAY_IMAGE:-keepaway}
  user: ${KEEPAWAY_USER:?set it to $$(id -u):$$(id -g)}
  networks: [pitch]
  volumes: ["${KEEPAWAY_RESULTS:?set it to an empty folder of yours}:/results:z"]
  depends_on: [server]

services:
  server:
    image: ${RCSSSERVER_IMAGE:-ghcr.io/marcusleg/rcssserver:19.0.0}
    user: ${KEEPAWAY_USER}
    networks: [pitch]
    volumes: ["${KEEPAWAY_RESULTS}:/results:z"]
    working_dir: /results
    environment: { RCSS_CONF_DIR: /results, LC_ALL: C }
    entrypoint: [rcssserver]
    command:
      - server::keepaway=1
      - server::keepaway_length=25
      - server::keepaway_width=25
      - server::half_time=-1
      - server::synch_mode=1
      - server::visible_angle=360
      - server::stamina_inc_max=3500
      - server::use_offside=0
      - server::forbid_kick_off_offside=0
      - server::ball_stuck_area=0
      - server::stamina_capacity=-1
      - server::keepaway_start=-1
      - server::game_logging=0
      - server::text_logging=0

  keepers:
    <<: *player
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: join keepers 4v3 --host server --source best-3v2 --hours ${KEEPAWAY_HOURS:-1} --out keepers

  takers:
    <<: *player
    depends_on: [server, keepers]
    command: join takers 4v3 --host server --kick-off --out takers

networks:
  pitch:
    internal: true
