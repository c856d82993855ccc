# What `cmake --install`, `cpack` and `pip install` deliver. Include it after the program's target exists.
include(GNUInstallDirs)

# SKBUILD is set when pip builds the project.
if(SKBUILD)
  install(TARGETS wheelworks RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS wheelworks)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
endif()

# The program describes itself at install time, so that the page and the completion cannot fall behind.
function(ww_install_output command name destination)
  set(file ${PROJECT_BINARY_DIR}/described/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/described)
  file(TOUCH ${file})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:wheelworks>\" ${command}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  if(SKBUILD)
    set(destination ${SKBUILD_DATA_DIR}/${destination})
  endif()
  install(FILES ${file} DESTINATION ${destination})
endfunction()

ww_install_output(manual wheelworks.1 ${CMAKE_INSTALL_MANDIR}/man1)
ww_install_output("completion bash" wheelworks ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
ww_install_output("completion zsh" _wheelworks ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
ww_install_output("completion fish" wheelworks.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
ww_install_output(schema wheelworks.schema.json ${CMAKE_INSTALL_DATADIR}/wheelworks)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The wheelworks project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "hermetic build orchestrator for manylinux wheels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Builds, repairs and tests Python wheels in sandboxes, from YAML recipes.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap | podman | docker.io | docker-ce, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
