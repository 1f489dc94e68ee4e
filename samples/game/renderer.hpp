#pragma once

#include <glm/mat4x4.hpp>
#include <vector>

#include "world.hpp"

namespace game {

struct Vertex {
  glm::vec3 position{0};
  glm::vec3 colour{1};
  glm::vec2 texture_coordinates{0};
};

/// Four vertices per quad.
using Mesh = std::vector<Vertex>;

/// Draws the world with OpenGL 1.1, which needs no function loader. The OpenGL context must outlive
/// the renderer.
class Renderer {
 public:
  Renderer();
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  /// Returns the view-projection matrix.
  glm::mat4 draw(const World& world, int width, int height) const;

 private:
  Mesh sky_;
  Mesh level_;
  Mesh truck_;
  unsigned glow_texture_ = 0;
};

}  // namespace game
