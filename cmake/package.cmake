# `cmake --install`, and the .deb that CPack makes of it.
include(GNUInstallDirs)

install(TARGETS rankfeed rankfeed-ranking rankfeed-scheduler rankfeed-feed)
install(DIRECTORY proto/rankfeed/v1 DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rankfeed")
install(DIRECTORY docs deploy TYPE DOC PATTERN secrets EXCLUDE
  PATTERN "make-secrets" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                     WORLD_READ WORLD_EXECUTE)
install(DIRECTORY examples TYPE DOC PATTERN node_modules EXCLUDE)
install(FILES README.md LICENSE TYPE DOC)
# The examples and the manual look for them here.
install(DIRECTORY proto/rankfeed/v1 DESTINATION "${CMAKE_INSTALL_DOCDIR}/proto/rankfeed")

add_custom_command(TARGET rankfeed POST_BUILD COMMAND rankfeed manual > "${GENERATED}/rankfeed.1")
install(FILES "${GENERATED}/rankfeed.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
set(SHARE "${CMAKE_INSTALL_DATADIR}")
install(FILES cli/help/completion.bash DESTINATION "${SHARE}/bash-completion/completions" RENAME rankfeed)
install(FILES cli/help/completion.zsh DESTINATION "${SHARE}/zsh/vendor-completions" RENAME _rankfeed)
install(FILES cli/help/completion.fish DESTINATION "${SHARE}/fish/vendor_completions.d" RENAME rankfeed.fish)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT Rankfeed)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Leaderboards and news feeds, as gRPC services on Redis")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The three servers, their command line and their .proto files.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, ca-certificates")
# For `rankfeed up` and `rankfeed demo`.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS redis-server)
include(CPack)
